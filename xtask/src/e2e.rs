//! Builds the programs, and runs the tests that need others beside them.

use std::path::Path;

use anyhow::Result;

use crate::commands::cargo;

pub(crate) fn run(root: &Path, filters: &[String]) -> Result<u8> {
    let built = cargo(root, "build --workspace --bins")?.status()?.success();
    // One at a time: several put load on a server, and none should starve another.
    let mut test = cargo(root, "test --workspace --test e2e -- --test-threads=1")?;
    let passed = built && test.args(filters).status()?.success();
    Ok(u8::from(!passed))
}
