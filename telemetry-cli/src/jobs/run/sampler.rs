//! Runs `telemetry devices` beside the job.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::process::{Log, Sidecar, this_program};
use super::stderr::warn;

/// Takes one sample, in a process of its own, since a driver's library may crash.
pub(super) fn finds_gpu(required: bool) -> Result<bool> {
    let trial = Command::new(this_program()?)
        .args("devices --no-activity --count 1 --out /dev/null".split(' '))
        .output()
        .context("cannot start the GPU sampler")?;
    if !trial.status.success() {
        let cause = String::from_utf8_lossy(&trial.stderr);
        let cause = cause.trim().trim_start_matches("error: ");
        ensure!(
            !required,
            "{cause}\nLeave out --devices to run the job without samples."
        );
        warn(&format!("going on without --devices: {cause}"));
    }
    Ok(trial.status.success())
}

/// NVIDIA's profilers need the counters that the samples' activity comes from.
pub(super) fn start(folder: &Path, timeout: Duration, is_profiled: bool) -> Result<Sidecar> {
    let mut keeper = Sidecar::keeper(timeout)?;
    keeper.arg(this_program()?).args(["devices", "--out"]);
    keeper.arg(folder.join("samples.jsonl"));
    keeper.args(is_profiled.then_some("--no-activity"));
    let log = Log::create(&folder.join("sampler.log"))?;
    Sidecar::start("the GPU sampler", keeper, log)
}
