//! The inside of the `telemetry` program. Its interface is the command line: nothing here is
//! promised to other crates.

#![forbid(unsafe_code)]

#[cfg(any(feature = "fleet", feature = "review"))]
mod declaration;
#[cfg(feature = "fleet")]
mod fleet;
#[cfg(any(feature = "fleet", all(feature = "jobs", unix)))]
mod http;
#[cfg(feature = "jobs")]
mod jobs;
#[cfg(any(feature = "fleet", feature = "jobs"))]
mod lines;
#[cfg_attr(
    not(all(feature = "fleet", feature = "jobs", feature = "review")),
    allow(dead_code)
)]
mod output;
#[cfg(any(feature = "fleet", feature = "jobs"))]
mod page;
#[cfg(feature = "review")]
mod review;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

const AFTER_HELP: &str = "\
Examples:
  telemetry diff old/manifest.json telemetry/manifest.json
  telemetry show telemetry/manifest.json

Exit codes: 0 fine, 1 where a command's line above says so, 2 bad usage or unreadable input.";

/// Review what an app collects, receive its reports, and observe its jobs.
#[derive(Parser)]
#[command(name = "telemetry", version, after_help = AFTER_HELP)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Command {
    #[cfg(feature = "review")]
    #[command(flatten)]
    Review(review::Command),
    #[cfg(feature = "fleet")]
    #[command(flatten)]
    Fleet(fleet::Command),
    #[cfg(feature = "jobs")]
    #[command(flatten)]
    Jobs(jobs::Command),

    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(telemetry completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Runs the command line. A command returns its exit code, and any error is exit code 2.
#[doc(hidden)]
pub fn main() -> ExitCode {
    run(std::env::args_os())
}

/// Runs these words as the command line, the program's name first.
#[doc(hidden)]
pub fn run(words: impl IntoIterator<Item = std::ffi::OsString>) -> ExitCode {
    let result = match Command::parse_from(words) {
        #[cfg(feature = "review")]
        Command::Review(command) => command.run(),
        #[cfg(feature = "fleet")]
        Command::Fleet(command) => command.run(),
        #[cfg(feature = "jobs")]
        Command::Jobs(command) => command.run(),
        Command::Completions { shell } => completions(shell),
    };
    result.unwrap_or_else(|error| {
        output::error(&error);
        ExitCode::from(2)
    })
}

/// The name and JSON Schema of each format that the program reads or writes.
#[cfg(feature = "_schemas")]
#[doc(hidden)]
pub fn schemas() -> Vec<(&'static str, schemars::Schema)> {
    [review::schemas(), fleet::schemas(), jobs::schemas()].concat()
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "telemetry", &mut script);
    output::print(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
