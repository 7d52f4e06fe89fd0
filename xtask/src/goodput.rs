//! Runs the example with tracing on, and prints its goodput.

use std::path::Path;
use std::{env, fs, io};

use anyhow::{Context, Result};

use crate::commands::{cargo, succeed};

pub(crate) fn run(root: &Path) -> Result<u8> {
    let file = root.join("target/example-traces.jsonl");
    // The exporter appends, and an earlier run would count as part of this one.
    match fs::remove_file(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        removed => removed.with_context(|| format!("cannot delete {}", file.display()))?,
    }
    let mut engine = cargo(root, "run --quiet --bin example-engine")?;
    let names = env::vars_os().map(|(name, _)| name);
    for name in names.filter(|name| name.as_encoded_bytes().starts_with(b"OTEL_")) {
        engine.env_remove(name);
    }
    succeed(engine.env("TELEMETRY_TRACING_FILE", &file))?;
    succeed(cargo(root, "run --quiet --bin telemetry -- goodput")?.arg(&file))?;
    Ok(0)
}
