//! `telemetry sql`: the same answers from ClickHouse, for when one machine is too small.

mod columns;
mod conditions;
mod literal;
mod queries;
mod tables;
mod views;

use std::process::ExitCode;

use anyhow::Result;

use crate::fleet::manifests::OrderedManifests;
use crate::fleet::report::{Condition, Outline, Unit};
use crate::output;

/// Print ClickHouse tables for reports, the statement that loads them, and queries
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  telemetry sql --manifest telemetry/manifest.json | clickhouse local
  telemetry sql --manifest telemetry/manifest.json --only queries --where role=decode --by week
  telemetry sql --manifest v1.json --manifest v2.json --cluster usage --only tables
  telemetry sql --manifest telemetry/manifest.json --only load --files 'reports/2026-03-*.jsonl.gz'")]
pub(crate) struct Args {
    #[command(flatten)]
    manifests: OrderedManifests,
    /// Make replicated and distributed tables on this cluster
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    cluster: Option<String>,
    /// The files to load, as a path for ClickHouse's file()
    #[arg(long, value_name = "GLOB", default_value = "reports/*.jsonl*")]
    files: String,
    /// Count only the runs with this value, as in `telemetry report`
    #[arg(long = "where", value_name = "KEY=VALUE")]
    conditions: Vec<Condition>,
    /// What counts once in a share [default: the unit that gives the true answer]
    #[arg(long, value_enum, ignore_case = true)]
    unit: Option<Unit>,
    /// Give every figure for each version, day or week
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<queries::Split>,
    /// Print this part alone
    #[arg(long, value_enum, value_name = "PART", ignore_case = true)]
    only: Option<Part>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    Tables,
    Load,
    Queries,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let checker = args.manifests.checker()?;
    let columns = columns::of(&checker);
    let outline = Outline::of(&checker, &args.conditions)?;
    let cluster = args.cluster.as_deref();
    let all = vec![Part::Tables, Part::Load, Part::Queries];
    let parts = args.only.map_or(all, |part| vec![part]).into_iter();
    let sql = parts.map(|part| match part {
        Part::Tables => Ok(tables::create(&columns, &checker, cluster)
            + &views::create(&columns, &checker, &outline, cluster)),
        Part::Load => Ok(tables::load(&columns, &checker, &args.files, cluster)),
        Part::Queries => queries::text(&checker, &outline, args.unit, args.by, cluster),
    });
    let sql = sql.collect::<Result<Vec<_>>>()?;
    output::print(&sql.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
