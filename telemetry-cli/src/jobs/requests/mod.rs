//! `telemetry requests`: reads the rows that an engine wrote, one for each request.

mod check;
mod client;
mod figures;
mod join;
#[cfg(feature = "_schemas")]
mod schema;
mod summary;

use std::process::ExitCode;

use anyhow::Result;

pub(super) use self::check::check_folder;
pub(super) use self::figures::{Summary, SummaryBuilder};
#[cfg(feature = "_schemas")]
pub(crate) use self::schema::schemas;

/// Check or summarise an engine's request rows
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  telemetry requests check rows/
  telemetry requests summary rows/ --client client_rows.jsonl")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Check(check::Args),
    Summary(summary::Args),
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    match &args.command {
        Command::Check(args) => check::run(args),
        Command::Summary(args) => summary::run(args),
    }
}
