//! Builds the program for release, and measures a run's time and memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::commands::{cargo, succeed};

pub(super) struct Run {
    pub(super) seconds: f64,
    pub(super) megabytes: f64,
    pub(super) stdout: Vec<u8>,
}

pub(super) fn release_build(root: &Path, feature: &str) -> Result<PathBuf> {
    let build = format!(
        "build --release -p telemetry-cli --no-default-features -F {feature} --target-dir target"
    );
    succeed(&mut cargo(root, &build)?)?;
    Ok(root.join("target/release/telemetry"))
}

pub(super) fn run(folder: &Path, program: &Path, arguments: &[&str]) -> Result<Run> {
    let started = Instant::now();
    let mut time = Command::new("time");
    time.args(["--format", "%M", "--output", "peak"]);
    time.arg(program).args(arguments).current_dir(folder);
    let output = time.stderr(Stdio::inherit()).output();
    let output = output.context("`time` is not on PATH; install Debian's time")?;
    let seconds = started.elapsed().as_secs_f64();
    ensure!(output.status.success(), "{} failed", program.display());
    let kibibytes: f64 = fs::read_to_string(folder.join("peak"))?.trim().parse()?;
    Ok(Run {
        seconds,
        megabytes: kibibytes * 1024.0 / 1e6,
        stdout: output.stdout,
    })
}
