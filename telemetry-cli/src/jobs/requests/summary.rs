//! `telemetry requests summary`: outcomes, throughput and latencies.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;
use telemetry_ops::requests::__contract::Column;

use super::client;
use super::figures::{Summary, SummaryBuilder};
use super::join::{Joined, Pairing};
use crate::jobs::read::rows::folder::{self, RowOrBreach, Totals};
use crate::jobs::read::rows::request::{Request, StandIns};
use crate::jobs::read::runs::{self, Run};
use crate::jobs::words;
use crate::output::{self, Format};

/// Print outcomes, throughput and latencies; exit 1 if the folder breaks the contract
#[derive(clap::Args)]
#[command(after_help = "\
With --client, rows that share a trace id are paired from the last back, so a retried request
meets its last attempt. BlameGraph's client_rows.jsonl works as it is. Its times start when a
request was due, so the gap includes the client's `lag_s`, which is shown too.

Examples:
  telemetry requests summary rows/
  telemetry requests summary rows/ --client client_rows.jsonl --format json")]
pub(super) struct Args {
    /// A folder of *.jsonl or *.sqlite files; or a job's folder. The latest run is read
    dir: PathBuf,
    /// Take the latest run that has this id; rows that name no run have the id `none`
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// Count only the rows with this `config_id`
    #[arg(long, value_name = "ID")]
    config_id: Option<String>,
    /// The client's rows as JSON Lines, to compare with the engine's by trace id
    #[arg(long, value_name = "FILE")]
    client: Option<PathBuf>,
    /// What stands before a client row's `id` in its trace id [default: "bg-" if that fits, else ""]
    #[arg(long, value_name = "TEXT", requires = "client")]
    trace_prefix: Option<String>,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

/// What `telemetry requests summary --format json` prints. A row that breaks a rule is counted in
/// `rows` and left out of all else.
#[derive(Serialize, JsonSchema)]
pub(super) struct RequestsSummary {
    #[serde(flatten)]
    totals: Totals,
    #[serde(flatten)]
    summary: Summary,
    /// Null without `--client`.
    client: Option<Joined>,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let client = args.client.as_deref().map(client::read).transpose()?;
    let (mut summary_builder, mut join) = (
        SummaryBuilder::default(),
        client.is_some().then(Pairing::default),
    );
    let mut add = |request: Request| {
        summary_builder.add(&request);
        if let Some(join) = &mut join {
            join.add(&request.trace_id, request.arrival_ts, request.times());
        }
    };
    let (id, is_job) = (args.run_id.as_deref(), runs::is_job(&args.dir));
    let mut run = match is_job {
        true => Run::of_job(&args.dir, id)?,
        false => Run::of_rows(&args.dir, id)?,
    };
    let wanted = args.config_id.as_deref().map(str::trim);
    let (mut configs, mut of_other_configs) = (BTreeSet::new(), 0);
    let each = |found: RowOrBreach| {
        let RowOrBreach::Row(row, _) = found else {
            return;
        };
        let config = row[Column::ConfigId].text().map(str::trim);
        let is_listed = configs.len() <= 10 || config == wanted;
        configs.extend(config.filter(|_| is_listed).map(str::to_owned));
        match wanted.is_none() || wanted == config {
            true => add(Request::of(row)),
            false => of_other_configs += 1,
        }
    };
    let mut totals = Totals::default();
    if run.rows.exists() {
        let walked = folder::walk(&run.rows, &mut run.filter, each)?;
        // A folder without files is no breach here, since spans may stand in for the rows.
        if walked.files > 0 {
            totals = walked;
        }
    }
    if totals.rows == 0 {
        let mut stand_ins = StandIns::default();
        run.read_spans(|_, span| stand_ins.add(span));
        for request in stand_ins.requests() {
            totals.rows += 1;
            add(request);
        }
        if totals.rows > 0 {
            totals.notes.push(StandIns::NOTE.to_owned());
        }
    }
    totals.rows -= of_other_configs;
    totals.notes.extend(run.note());
    totals.notes.extend(run.warnings());
    let held = words::list(configs.iter().map(|id| words::name(id)));
    let held = held.unwrap_or("no such id".to_owned());
    match wanted {
        Some(id) => ensure!(
            configs.contains(id),
            "nothing has the config id {id:?}; the files hold: {held}"
        ),
        None => totals.notes.extend((configs.len() > 1).then(|| {
            format!("several configs are counted as one; pick one with --config-id: {held}")
        })),
    }
    ensure!(
        totals.files + totals.rows > 0,
        "{} has no *.jsonl or *.sqlite file to summarise",
        run.rows.display()
    );
    if totals.breach_count > 0 {
        let left_out = totals.rows - summary_builder.outcomes.iter().sum::<u64>();
        totals.notes.push(format!(
            "`telemetry requests check` lists the breaches; rows left out for one: {left_out}"
        ));
    }
    let (sides, prefix) = (join.zip(client), args.trace_prefix.as_deref());
    let client = sides.map(|(join, client)| join.with(&client, prefix, &mut totals.notes));
    let answer = RequestsSummary {
        totals,
        summary: summary_builder.summary(),
        client,
    };
    match args.format {
        Format::Text => output::print(&answer.text())?,
        Format::Json => output::print_json(&answer)?,
    }
    Ok(output::exit_code(answer.totals.breach_count > 0))
}

impl RequestsSummary {
    fn text(&self) -> String {
        let client = self.client.as_ref().map(Joined::section);
        let sections = [self.summary.section()].into_iter().chain(client);
        let sections = String::from_iter(sections.map(|section| format!("\n{}", section.text())));
        format!("{}\n{sections}", self.totals)
    }
}
