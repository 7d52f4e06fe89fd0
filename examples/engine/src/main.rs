//! The engine's command line.

mod message;
mod serve;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use example_engine::signals::CATALOG;
use example_engine::{APP, EngineConfig, Event};
use telemetry_core::ReporterBuilder;
use telemetry_ops::Tracing;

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

    /// Runs `work` with tracing set up, and exports what is buffered however it ends.
    fn traced(
        &self,
        work: impl FnOnce(&EngineConfig, &Tracing) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut config = self.load()?;
        config.tracing.world_size.get_or_insert(serve::PROCESSES);
        // In a worker, what the launcher hands down replaces this config.
        let tracing = CATALOG.start(&config.tracing)?;
        let result = work(&config, &tracing);
        let dropped = tracing.shutdown();
        if !dropped.is_empty() {
            eprintln!("warning: {dropped}");
        }
        result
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
        Command::Serve(load) => {
            settings.traced(|config, tracing| serve::run(&settings, config, tracing, &load))
        }
        Command::Worker { role } => {
            settings.traced(|config, _| worker::run(&settings, config, role))
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", format!("{error:#}").trim_end());
            ExitCode::from(2)
        }
    }
}
