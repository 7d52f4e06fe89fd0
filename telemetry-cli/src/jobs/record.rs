//! `run.json`: what `telemetry run` knows of one run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use signal_hook::low_level::signal_name;

pub(super) const FILE: &str = "run.json";
/// Where `telemetry run` makes a job's folder if it is given none.
pub(super) const DEFAULT_FOLDER: &str = "telemetry-jobs";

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

impl Record {
    /// In Unix nanoseconds, as the times of spans are.
    pub(super) fn start(&self) -> u64 {
        self.started_ms.saturating_mul(1_000_000)
    }

    pub(super) fn end(&self) -> Option<u64> {
        Some(self.ended_ms?.saturating_mul(1_000_000))
    }

    pub(super) fn did_not_start(&self) -> bool {
        self.ended_ms.is_some()
            && self.exit_code.or(self.signal).is_none()
            && self.stopped.is_none()
    }

    /// Whether the job ran to its own end, and reported no failure.
    pub(super) fn is_clean(&self) -> bool {
        self.exit_code == Some(0) && self.stopped.is_none()
    }

    /// A few words, such as "was killed by SIGSEGV".
    pub(super) fn how_it_ended(&self) -> String {
        let name = |number| signal_name(number).map_or(format!("signal {number}"), str::to_owned);
        match (self.stopped, self.signal, self.exit_code) {
            _ if self.ended_ms.is_none() => "has not ended".to_owned(),
            (Some(Stopped::Cancelled), ..) => "was cancelled".to_owned(),
            (Some(Stopped::OutOfTime), ..) => "ran out of time".to_owned(),
            (_, Some(number), _) => format!("was killed by {}", name(number)),
            (.., Some(0)) => "ended with exit code 0".to_owned(),
            // A shell or `srun` reports a signal as such an exit code.
            (.., Some(code @ 129..=159)) => {
                format!("failed with exit code {code} (128 + {})", name(code - 128))
            }
            (.., Some(code)) => format!("failed with exit code {code}"),
            (.., None) => "could not be started".to_owned(),
        }
    }
}
