//! The benchmarks. Each suite prints a table of ratios that were measured side by side.

mod fleet;

mod job;
mod measure;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;

use crate::commands::{cargo, succeed};

/// The package in `bench/` is a workspace of its own, which keeps its peers out of our builds.
const HOST: &str = "run --quiet --release --manifest-path bench/Cargo.toml --";
const SPANS: &str = "bench --quiet -p telemetry-ops --bench spans";

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Suite {
    /// What telemetry-core costs a host
    Host,
    /// How long the program takes to build, whole and for a reviewer
    Install,
    /// The receiver, and `telemetry report` beside DuckDB
    Fleet,
    /// What a span of telemetry-ops costs, off and on
    Spans,
    /// How `telemetry job` grows with a job's spans
    Job,
}

pub(crate) fn run(root: &Path, suite: Option<Suite>, groups: &[String]) -> Result<u8> {
    let all = Suite::value_variants();
    for suite in suite.as_ref().map_or(all, std::slice::from_ref) {
        match suite {
            Suite::Host => succeed(cargo(root, HOST)?.args(groups))?,
            Suite::Install => install(root)?,
            Suite::Fleet => fleet::run(root)?,
            Suite::Spans => succeed(&mut cargo(root, SPANS)?)?,
            Suite::Job => job::run(root)?,
        }
    }
    Ok(0)
}

/// Times what `cargo install` compiles, with no cache.
fn install(root: &Path) -> Result<()> {
    let seconds = |features: &str| {
        let scratch = tempfile::tempdir_in(root.join("target"))?;
        let build = "build --quiet --release -p telemetry-cli --no-default-features -F";
        let mut build = cargo(root, build)?;
        let started = Instant::now();
        succeed(build.arg(features).env("CARGO_TARGET_DIR", scratch.path()))?;
        anyhow::Ok(started.elapsed().as_secs_f64())
    };
    let (review, whole) = (seconds("review")?, seconds("default")?);
    let ratio = review / whole;
    println!("| `review` alone | {review:.0} s | all features | {whole:.0} s | {ratio:.2}× |");
    Ok(())
}
