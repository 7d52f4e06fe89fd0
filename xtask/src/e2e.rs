//! Builds the programs, and runs the tests that need others beside them.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

pub(crate) fn run(root: &Path, filters: &[String]) -> Result<u8> {
    let built = cargo(root)?
        .args(["build", "--workspace", "--bins"])
        .status()?
        .success();
    // One at a time: several put load on a server, and none should starve another.
    let test = [
        "test",
        "--workspace",
        "--test",
        "e2e",
        "--",
        "--test-threads=1",
    ];
    let passed = built && cargo(root)?.args(test).args(filters).status()?.success();
    Ok(u8::from(!passed))
}

/// Cargo at the top of the repository, with what `.ci/install` installed on its `PATH`.
pub(crate) fn cargo(root: &Path) -> Result<Command> {
    let tools = root.join("target/tools/bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([tools].into_iter().chain(env::split_paths(&path)));
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root).env(
        "PATH",
        path.context("the repository's path cannot be put on PATH")?,
    );
    Ok(cargo)
}
