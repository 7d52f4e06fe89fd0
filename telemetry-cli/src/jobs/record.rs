//! `run.json`: what `telemetry run` knows of one run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) const FILE: &str = "run.json";

/// One run of `telemetry run`. It is written when the job starts, and again when the run ends.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Run")]
pub(crate) struct Record {
    /// The version of this format: 1.
    pub(super) run_version: u32,
    /// As in the attribute `job.run_id`.
    pub(super) run_id: String,
    /// The name of the job's program, without its folder.
    pub(super) program: String,
    /// The whole command, only with `keep_arguments`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) arguments: Option<Vec<String>>,
    /// The copy of the job's output within the job's folder, only with `keep_output`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) output: Option<String>,
    /// The job's nodes under Slurm, and else this machine.
    pub(super) nodes: Vec<String>,
    /// When the job started, in Unix milliseconds.
    pub(super) started_ms: u64,
    /// When it ended. Null while it runs, and after `telemetry run` itself was killed.
    pub(super) ended_ms: Option<u64>,
    /// Null if a signal killed the job, or it could not be started. Under `srun telemetry run` it is that of task 0.
    pub(super) exit_code: Option<i32>,
    /// The number of the signal that killed it.
    pub(super) signal: Option<i32>,
    /// Why the job was told to stop, if it was. A job that obeys may still have the exit code 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) stopped: Option<Stopped>,
    /// What data is known to be lost, and why, with a sentence for each cause. That includes posts
    /// that were refused, and spans that the job's own processes dropped.
    pub(super) dropped: Vec<String>,
}

/// Why a job did not run to its own end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stopped {
    /// By `scancel`, Ctrl-C, or another signal that asks a process to stop.
    Cancelled,
    /// By Slurm's time limit.
    OutOfTime,
}
