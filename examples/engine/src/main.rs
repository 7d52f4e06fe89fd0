//! The engine's command line.

mod message;
mod serve;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use example_engine::{APP, EngineConfig, Event};
use telemetry_core::ReporterBuilder;

/// A pretend inference engine that shows how a host reports its usage.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    settings: Settings,
    #[command(subcommand)]
    command: Option<Command>,
}

/// The options that every command takes.
#[derive(Args)]
struct Settings {
    /// Read this TOML file instead of the bundled config
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Send no usage report, from this process or its workers
    #[arg(long, global = true)]
    no_telemetry: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Launch a prefill and a decode worker, and serve made-up requests (the default)
    Serve(serve::Load),
    /// See or change what this engine reports
    Telemetry {
        #[arg(help = telemetry_core::Command::HELP)]
        command: telemetry_core::Command,
    },
    /// What `serve` launches
    #[command(hide = true)]
    Worker { role: worker::Role },
}

impl Settings {
    fn load(&self) -> anyhow::Result<EngineConfig> {
        EngineConfig::load(self.config.as_deref())
    }

    fn reporter(&self) -> ReporterBuilder<EngineConfig, Event> {
        APP.reporter()
            .user_choice(self.no_telemetry.then_some(false))
    }
}

fn main() -> ExitCode {
    let Cli { settings, command } = Cli::parse();
    let result = match command.unwrap_or(Command::Serve(serve::Load::DEFAULT)) {
        Command::Telemetry { command } => {
            return settings.reporter().run(command, || Ok(settings.load()?));
        }
        Command::Serve(load) => serve::run(&settings, &load),
        Command::Worker { role } => worker::run(&settings, role),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", format!("{error:#}").trim_end());
            ExitCode::from(2)
        }
    }
}
