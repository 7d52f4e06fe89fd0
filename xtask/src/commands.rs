//! Starts cargo and other programs.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Cargo with these space-separated arguments, at the top of the repository. Its `PATH` has what
/// `.ci/install` installed.
pub(crate) fn cargo(root: &Path, arguments: &str) -> Result<Command> {
    let tools = root.join("target/tools/bin");
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([tools].into_iter().chain(env::split_paths(&path)))
        .context("the repository's path cannot be put on PATH")?;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root).env("PATH", path);
    cargo.args(arguments.split(' '));
    Ok(cargo)
}

/// Runs a command, and fails unless the command succeeds.
pub(crate) fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status()?;
    let arguments = Vec::from_iter(command.get_args());
    ensure!(status.success(), "{arguments:?} failed: {status}");
    Ok(())
}
