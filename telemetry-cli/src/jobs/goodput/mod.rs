//! `telemetry goodput`: where each rank's wall time went.

mod account;
pub(super) mod doubts;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use self::account::BUCKETS;
pub(super) use self::account::{RankTime, account};

use super::table::{Section, Table};
use super::words::{duration, name, percent};
use crate::jobs::read::runs::{self, Run};
use crate::jobs::read::spans::Spans;
use crate::output::{self, Format};

/// A rank whose spans end this much sooner than the others' is named.
const EARLY_END: u64 = 10_000_000_000;

const AFTER_HELP: &str = "\
A span's bucket is its attribute `goodput.bucket`, and its rank the resource attribute `job.rank`.
Nothing counts twice: where spans with a bucket overlap, the one that started last has the time.
An idle span takes time only from the spans that it is inside.
Wall time runs from a rank's first start to its last end. Time in no bucket is `unaccounted`.

Examples:
  telemetry goodput traces.jsonl
  telemetry goodput job/ --format json";

/// Tell where each rank's wall time went, by bucket and span; exit 1 if a line is cut short
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// Files of OTLP JSON, as lines or indented, also gzipped; or a job's folder. The latest run is read
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take the latest run that has this id
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

/// What `telemetry goodput --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Goodput")]
pub(crate) struct GoodputAnswer {
    /// Numbered ranks in order, then named ones, then the processes that have no rank.
    ranks: Vec<RankTime>,
    /// Spans that are left out, because they lack a time or end before they start.
    skipped_spans: u64,
    /// Why the figures may mislead, as on stderr. It is absent if there is no such reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let (id, mut pipes) = (args.run_id.as_deref(), Vec::new());
    let mut run = match &args.files[..] {
        [path] if path.is_dir() || runs::is_job(path) => Run::of_job(path, id)?,
        paths => Run::of_traces(paths, id, &mut pipes)?,
    };
    ensure!(
        !run.traces.is_empty(),
        "{} has no otel/traces.jsonl",
        run.root.display()
    );
    let mut spans = Spans::default();
    run.read_spans(|source, span| spans.add(source, span));
    if let Some(error) = run.errors.pop() {
        return Err(error);
    }
    let is_cut_short = run.files.warning().is_some();
    // The processes count the spans that they drop in a metric.
    run.read_metrics();
    spans.index();
    let ranks = spans.in_order().into_iter();
    let ranks = Vec::from_iter(ranks.map(|process| account(&spans, process, |_, _, _| ())));

    let mut warnings = Vec::from_iter(run.note());
    if let Some(record) = run.record.as_ref().filter(|record| !record.is_clean()) {
        let how = record.how_it_ended();
        warnings.push(format!(
            "the job {how}; the time after its last span is not counted"
        ));
    }
    warnings.extend(run.warnings());
    if ranks.is_empty() {
        warnings.push("the files hold no spans".to_owned());
    }
    warnings.extend(doubts::deaths(&spans, EARLY_END, false));
    warnings.extend(doubts::of_spans(&spans));
    warnings.extend(doubts::of_ranks(&ranks));
    warnings.iter().for_each(|warning| output::warn(warning));
    let answer = GoodputAnswer {
        ranks,
        skipped_spans: spans.skipped,
        warnings,
    };
    match args.format {
        Format::Json => output::print_json(&answer)?,
        Format::Text => output::print(&Vec::from_iter(answer.ranks.iter().map(text)).join("\n"))?,
    }
    Ok(output::exit_code(is_cut_short))
}

fn text(rank: &RankTime) -> String {
    let row = |label: String, time: f64| [label, duration(time), percent(time, rank.wall_s)];
    let mut rows = Vec::new();
    for bucket in bucket_order(&rank.buckets) {
        rows.push(row(name(bucket), rank.buckets[bucket]));
        for span in rank.spans.iter().filter(|span| span.bucket == bucket) {
            let label = format!("  {} ×{}", name(&span.name), span.count);
            rows.push(row(label, span.time_s));
        }
    }
    rows.push(row("unaccounted".to_owned(), rank.unaccounted_s));
    let title = format!("{}: {}", rank.process, duration(rank.wall_s));
    Section::new("", &title, vec![Table::new(&[], rows)]).text()
}

/// Our buckets, and then those of other tools.
pub(super) fn bucket_order(buckets: &BTreeMap<String, f64>) -> impl Iterator<Item = &str> {
    let others = buckets.keys().map(String::as_str);
    BUCKETS
        .into_iter()
        .chain(others.filter(|name| !BUCKETS.contains(name)))
}
