//! Runs `telemetry-ops/benches/spans.rs`.

use std::path::Path;

use anyhow::{Result, ensure};

pub(super) fn run(root: &Path) -> Result<()> {
    let mut cargo = crate::e2e::cargo(root)?;
    cargo.args([
        "bench",
        "--quiet",
        "-p",
        "telemetry-ops",
        "--bench",
        "spans",
    ]);
    ensure!(cargo.status()?.success(), "the span benchmarks failed");
    Ok(())
}
