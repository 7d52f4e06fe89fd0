//! The inside of the `telemetry` program. Its interface is the command line: nothing here is
//! promised to other crates.

#![forbid(unsafe_code)]

mod check;
mod day;
mod devices;
mod diff;
mod goodput;
mod lines;
mod output;
mod receive;
mod report;
mod requests;
#[cfg(unix)]
mod run;
mod show;
mod sql;
mod stored;
mod validate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

#[doc(hidden)]
pub use self::check::{Checker, Fault, Report};

const AFTER_HELP: &str = "\
Examples:
  telemetry diff old/manifest.json telemetry/manifest.json
  telemetry show telemetry/manifest.json

Exit codes: 0 fine, 1 a finding, 2 bad usage or unreadable input.";

/// Review what an app collects, receive its reports, and observe its jobs.
#[derive(Parser)]
#[command(name = "telemetry", version, after_help = AFTER_HELP)]
enum Command {
    Diff(diff::Args),
    Show(show::Args),
    Receive(receive::Args),
    Validate(validate::Args),
    Report(report::Args),
    Sql(sql::Args),
    Requests(requests::Args),
    Devices(devices::Args),
    #[cfg(unix)]
    Run(run::Args),
    #[cfg(unix)]
    #[command(hide = true)]
    RunWatch(run::watch::Args),
    Goodput(goodput::Args),

    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(telemetry completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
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
        Command::Diff(args) => diff::run(&args),
        Command::Show(args) => show::run(&args),
        Command::Receive(args) => receive::run(&args),
        Command::Validate(args) => validate::run(&args),
        Command::Report(args) => report::run(&args),
        Command::Sql(args) => sql::run(&args),
        Command::Requests(args) => requests::run(&args),
        Command::Devices(args) => devices::run(&args),
        #[cfg(unix)]
        Command::Run(args) => run::run(&args),
        #[cfg(unix)]
        Command::RunWatch(args) => run::watch::run(&args),
        Command::Goodput(args) => goodput::run(&args),

        Command::Completions { shell } => completions(shell),
    };
    result.unwrap_or_else(|error| {
        output::error(&error);
        ExitCode::from(2)
    })
}

/// The name and JSON Schema of each format that the program reads or writes.
#[doc(hidden)]
pub fn schemas() -> Vec<(&'static str, schemars::Schema)> {
    vec![
        ("diff", schemars::schema_for!(diff::Answer)),
        #[cfg(unix)]
        ("job", schemars::schema_for!(run::Config)),
        #[cfg(unix)]
        ("profile", schemars::schema_for!(run::ProfileSettings)),
        ("goodput", schemars::schema_for!(goodput::Answer)),
        ("show", schemars::schema_for!(show::Answer)),
        ("request-row", requests::schema::row()),
        ("request-meta", requests::schema::meta()),
        ("request-client-row", requests::schema::client_row()),
        ("requests-check", requests::schema::check()),
        ("requests-summary", requests::schema::summary()),
        ("device-sample", schemars::schema_for!(devices::Sample)),
        ("validate", schemars::schema_for!(validate::Answer)),
        ("usage", schemars::schema_for!(report::Answer)),
    ]
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "telemetry", &mut script);
    output::print(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
