//! The engine's command line.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};
use example_engine::EngineConfig;

/// A pretend inference engine that shows how a host reports its usage.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// Read this TOML file instead of the bundled config
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// See what this engine would report
    #[command(subcommand)]
    Telemetry(TelemetryCommand),
}

#[derive(Subcommand)]
enum TelemetryCommand {
    /// Print the sanitized config on one line, and its meta blob on the next
    Show,
}

fn main() -> ExitCode {
    match run(&Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", format!("{error:#}").trim_end());
            ExitCode::from(2)
        }
    }
}

fn run(cli: &Cli) -> anyhow::Result<()> {
    let config = EngineConfig::load(cli.config.as_deref())?;
    match cli.command {
        Command::Telemetry(TelemetryCommand::Show) => show(&config),
    }
}

fn show(config: &EngineConfig) -> anyhow::Result<()> {
    let capture = telemetry_core::capture(config);
    let lines = format!("{}\n{}\n", capture.config_json(), capture.meta_json());
    match io::stdout().write_all(lines.as_bytes()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}
