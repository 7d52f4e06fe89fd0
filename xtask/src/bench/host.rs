//! Runs the package in `bench/`, whose peers are no part of this workspace.

use std::path::Path;

use anyhow::{Result, ensure};

pub(super) fn run(root: &Path, groups: &[String]) -> Result<()> {
    let mut cargo = crate::e2e::cargo(root)?;
    cargo.args([
        "run",
        "--quiet",
        "--release",
        "--manifest-path",
        "bench/Cargo.toml",
        "--",
    ]);
    ensure!(
        cargo.args(groups).status()?.success(),
        "the host benchmarks failed"
    );
    Ok(())
}
