//! All that is known of a run.

use schemars::JsonSchema;
use serde::Serialize;

use super::causes::{self, Slow};
use super::data::RunData;
use super::figures::{Goodput, MetricFigures, ProcessFigures, SpanFigures};
use super::gpus::Gpu;
use super::stragglers::{self, Straggler};
use super::trouble::{self, Clock, Errors, Outage, Silence};

use crate::jobs::goodput::{account, doubts};
use crate::jobs::record::Record;
use crate::jobs::requests::{Summary, SummaryBuilder};

/// A rank whose spans end this much sooner than the others', and a tenth of the job, is named.
const EARLY_END: u64 = 1_000_000_000;

/// What `telemetry job --format json` prints. Times are in seconds, and a point in time counts
/// from the run's start. Shares are from 0 to 1.
#[derive(Serialize, JsonSchema)]
pub(crate) struct JobReport {
    /// The job's folder.
    pub(super) folder: String,
    /// Null if nothing in the folder names a run.
    pub(super) run_id: Option<String>,
    /// The run's `run.json`, which tells how it ended. Null if there is none.
    pub(super) run: Option<Record>,
    /// From the run's start to its end, or else over its data.
    pub(super) wall_s: f64,
    /// Null if no span failed.
    pub(super) errors: Option<Errors>,
    /// Null if there is no record, or no span or request.
    pub(super) silence: Option<Silence>,
    pub(super) outages: Vec<Outage>,
    /// The processes that died, and what is lost, missing or cut short.
    pub(super) warnings: Vec<String>,
    /// What else helps to read the answer, such as the folder's other runs.
    pub(super) notes: Vec<String>,
    /// The processes that the others wait for. If there is none, a note says why.
    pub(super) stragglers: Vec<Straggler>,
    /// Each process that has spans.
    pub(super) processes: Vec<ProcessFigures>,
    /// The name with the most time first.
    pub(super) spans: Vec<SpanFigures>,
    /// Null if no span has a bucket.
    pub(super) goodput: Option<Goodput>,
    /// Null if there are no rows, and no spans that stand in for them.
    pub(super) requests: Option<Requests>,
    pub(super) metrics: Vec<MetricFigures>,
    /// Each GPU that has samples.
    pub(super) gpus: Vec<Gpu>,
    /// Null without `--against`.
    pub(super) against: Option<Against>,
    /// Whether a warning is about a process that died.
    #[serde(skip)]
    pub(super) has_deaths: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Requests {
    #[serde(flatten)]
    pub(super) summary: Summary,
    /// The five that took longest, whatever their outcome; the slowest first.
    pub(super) slowest: Vec<Slow>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Against {
    /// The run that `--against` names.
    pub(super) base: Box<JobReport>,
    /// `--tolerance`, as a share.
    pub(super) tolerance: f64,
    pub(super) verdict: Verdict,
    pub(super) checks: Vec<Check>,
}

/// As the verdict on a whole run, these give the exit codes 0, 1 and 2.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Held,
    Worse,
    /// The values are too few, or too uneven.
    Unclear,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Check {
    pub(super) name: String,
    /// The base run's figure, in words.
    pub(super) base: String,
    pub(super) this: String,
    /// How much longer the same work takes: 0.5 is half again as long. Null for failures.
    pub(super) change: Option<f64>,
    /// The ends of the change's 99.5% interval. Null if a run has too few values.
    pub(super) interval: Option<[f64; 2]>,
    pub(super) verdict: Verdict,
}

impl JobReport {
    pub(super) fn is_straggler(&self, process: &str) -> bool {
        self.stragglers.iter().any(|slow| slow.process == process)
    }

    pub(super) fn of(data: &RunData) -> Self {
        let (run, spans, requests) = (&data.run, &data.spans, &data.requests);
        let record = run.record.as_ref();
        let end = record.and_then(Record::end);
        let clock = Clock(record.map_or(data.axis.start, Record::start));
        let by_name = spans.by_name();
        let is_clean = record.is_some_and(Record::is_clean);
        let has_failed =
            record.is_some_and(|record| record.ended_ms.is_some() && record.exit_code != Some(0));
        let errors = trouble::errors(spans, has_failed, clock);
        let ended_by_itself =
            is_clean || errors.as_ref().is_some_and(|errors| errors.fatal.is_some());
        let silence = trouble::silence(data, ended_by_itself);

        let processes = spans.in_order();
        let has_buckets = spans.all.iter().any(|span| span.bucket.is_some());
        let rank_time = |process: &&_| account(spans, process, |_, _, _| ());
        let goodput = has_buckets.then(|| Goodput::of(processes.iter().map(rank_time).collect()));
        let mut warnings = doubts::deaths(spans, EARLY_END, has_failed);
        let has_deaths = !warnings.is_empty();
        warnings.extend(data.warnings.iter().cloned().chain(doubts::of_spans(spans)));
        // A server is idle between requests, and need not have a span for its idle time.
        let of_trainer = goodput.as_ref().filter(|_| requests.is_empty());
        warnings.extend(of_trainer.and_then(|goodput| doubts::of_ranks(&goodput.ranks)));
        let (stragglers, why_none) = stragglers::find(spans, &by_name);
        let no_spans = spans.all.is_empty() && !record.is_some_and(Record::did_not_start);
        let mut notes = data.notes.clone();
        notes.extend(why_none.map(str::to_owned));
        notes.extend(no_spans.then(|| "the run has no spans".to_owned()));
        let process_figures = processes
            .iter()
            .map(|process| ProcessFigures::of(spans, process, clock));
        let span_figures = by_name
            .iter()
            .filter_map(|list| SpanFigures::of(spans, list));

        let mut summary_builder = SummaryBuilder::default();
        requests
            .iter()
            .for_each(|request| summary_builder.add(request));
        Self {
            folder: run.root.display().to_string(),
            run_id: run.id.clone(),
            run: record.cloned(),
            wall_s: clock.at(end.unwrap_or(data.axis.end)),
            errors,
            silence,
            outages: trouble::outages(&data.metrics, end, clock),
            warnings,
            notes,
            stragglers,
            processes: process_figures.collect(),
            spans: span_figures.collect(),
            goodput,
            requests: (!requests.is_empty()).then(|| Requests {
                summary: summary_builder.summary(),
                slowest: causes::slowest(requests, spans, &by_name),
            }),
            metrics: data.metrics.by_name.iter().map(MetricFigures::of).collect(),
            gpus: data.gpus.clone(),
            against: None,
            has_deaths,
        }
    }
}
