//! The project's own tasks, run as `cargo xtask`.

mod bench;
mod commands;
mod e2e;
mod generated;
mod goodput;
mod schemas;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the examples' manifests and field docs, and the JSON Schemas
    Generate,
    /// Fail if a generated file is stale, missing or left over
    Check,
    /// Run `telemetry demo`, into target/demo unless --out names another folder
    Demo {
        #[arg(allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
    /// Measure costs beside their alternatives, and print the ratios
    Bench {
        /// The suite to run; without one, all of them
        suite: Option<bench::Suite>,
        /// For `host`: only these of capture, start, record, tally, daily, footprint, derive and build
        groups: Vec<String>,
    },
    /// Run the example with tracing on, and print its goodput
    Goodput,
    /// Run the tests that need other programs, which `.ci/install` installs
    E2e {
        /// Run only the tests whose names hold one of these words
        filters: Vec<String>,
    },
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Generate => generated::generate(root()),
        Task::Check => Ok(generated::check(root())),
        Task::Demo { options } => {
            let out = root().join("target/demo").into();
            let words = ["telemetry".into(), "demo".into(), "--out".into(), out];
            return telemetry_cli::run(words.into_iter().chain(options));
        }
        Task::Bench { suite, groups } => bench::run(root(), suite, &groups),
        Task::Goodput => goodput::run(root()),
        Task::E2e { filters } => e2e::run(root(), &filters),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        },
        ExitCode::from,
    )
}

/// The top of the repository.
fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}
