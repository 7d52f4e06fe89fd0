//! `telemetry requests`: reads the rows that an engine wrote, one for each request.
//!
//! `folder` walks the files with `jsonl` and `sqlite`, and holds each row to `rules`. `check` and
//! `summary` print what it finds.

mod check;
mod client;
mod folder;
mod join;
mod jsonl;
mod python;
mod quantiles;
mod request;
mod row;
mod rules;
#[cfg(feature = "_schemas")]
mod schema;
mod sqlite;
mod summary;
mod tally;

use std::process::ExitCode;

use anyhow::Result;

pub(super) use self::check::check_folder;
pub(super) use self::folder::read;
pub(super) use self::quantiles::quantile;
pub(super) use self::request::{Request, StandIns};
#[cfg(feature = "_schemas")]
pub(crate) use self::schema::schemas;
pub(super) use self::tally::{Summary, Tally};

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
