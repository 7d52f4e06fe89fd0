//! Runs the example with tracing on, and prints its goodput.

use std::path::Path;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

pub(crate) fn run(root: &Path) -> Result<u8> {
    let file = root.join("target/example-traces.jsonl");
    // The exporter appends, and an earlier run would count as part of this one.
    match fs::remove_file(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        removed => removed.with_context(|| format!("cannot delete {}", file.display()))?,
    }
    let mut engine = crate::e2e::cargo(root)?;
    let names = env::vars_os().map(|(name, _)| name);
    for name in names.filter(|name| name.as_encoded_bytes().starts_with(b"OTEL_")) {
        engine.env_remove(name);
    }
    engine.args(["run", "--quiet", "--bin", "example-engine"]);
    let served = engine.env("TELEMETRY_TRACING_FILE", &file).status()?;
    ensure!(served.success(), "the example failed");

    let mut goodput = crate::e2e::cargo(root)?;
    goodput.args(["run", "--quiet", "--bin", "telemetry", "--", "goodput"]);
    ensure!(
        goodput.arg(&file).status()?.success(),
        "`telemetry goodput` failed"
    );
    Ok(0)
}
