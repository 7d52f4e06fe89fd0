//! All that is known of a run.

use schemars::JsonSchema;
use serde::Serialize;

use super::causes::{self, Slow};
use super::data::Data;
use super::figures::{Goodput, OfMetric, OfName, OfProcess};
use super::gpus::Gpu;
use super::stragglers::{self, Straggler};
use super::trouble::{self, Clock, Errors, Outage, Silence};
use crate::jobs::ending;
use crate::jobs::goodput::{account, doubts};
use crate::jobs::record::Record;
use crate::jobs::requests::{Summary, Tally};

/// A rank whose spans end this much sooner than the others', and a tenth of the job, is named.
const EARLY_END: u64 = 1_000_000_000;

/// What `telemetry job --format json` prints. Times are in seconds, and a point in time counts
/// from the run's start. Shares are from 0 to 1.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "JobReport")]
pub(crate) struct Answer {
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
    pub(super) processes: Vec<OfProcess>,
    /// The name with the most time first.
    pub(super) spans: Vec<OfName>,
    /// Null if no span has a bucket.
    pub(super) goodput: Option<Goodput>,
    /// Null if there are no rows, and no spans that stand in for them.
    pub(super) requests: Option<Requests>,
    pub(super) metrics: Vec<OfMetric>,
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
    pub(super) base: Box<Answer>,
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

impl Answer {
    pub(super) fn of(data: &Data) -> Self {
        let Data {
            run,
            spans,
            requests,
            metrics,
            axis,
            ..
        } = data;
        let (record, (start, end)) = (run.record.as_ref(), run.lasted());
        let (clock, by_name) = (Clock(start.unwrap_or(axis.0)), spans.by_name());
        let is_clean = record.is_some_and(ending::is_clean);
        let has_failed =
            record.is_some_and(|record| record.ended_ms.is_some() && record.exit_code != Some(0));
        let errors = trouble::errors(spans, has_failed, clock);
        let has_a_reason = is_clean || errors.as_ref().is_some_and(|errors| errors.fatal.is_some());
        let silence = trouble::silence(data, has_a_reason);

        let processes = spans.in_order();
        let goodput = spans.all.iter().any(|span| span.bucket.is_some()).then(|| {
            Goodput::of(
                processes
                    .iter()
                    .map(|process| account(spans, process, |_, _, _| ()))
                    .collect(),
            )
        });
        let mut warnings = doubts::deaths(spans, EARLY_END, has_failed);
        let has_deaths = !warnings.is_empty();
        warnings.extend(data.warnings.iter().cloned().chain(doubts::of_spans(spans)));
        // A server is idle between requests, and need not have a span for that.
        let of_trainer = goodput.as_ref().filter(|_| requests.is_empty());
        warnings.extend(of_trainer.and_then(|goodput| doubts::of_ranks(&goodput.ranks)));
        let (stragglers, why_none) = stragglers::find(spans, &by_name);
        let no_spans = spans.all.is_empty() && !record.is_some_and(ending::did_not_start);
        let notes = why_none
            .into_iter()
            .chain(no_spans.then_some("the run has no spans"));

        let mut tally = Tally::default();
        requests.iter().for_each(|request| tally.add(request));
        Self {
            folder: run.root.display().to_string(),
            run_id: run.id.clone(),
            run: record.cloned(),
            wall_s: clock.at(end.unwrap_or(axis.1)),
            errors,
            silence,
            outages: trouble::outages(metrics, end, clock),
            warnings,
            notes: data
                .notes
                .iter()
                .cloned()
                .chain(notes.map(str::to_owned))
                .collect(),
            stragglers,
            processes: processes
                .iter()
                .map(|process| OfProcess::of(spans, process, clock))
                .collect(),
            spans: by_name
                .iter()
                .filter_map(|list| OfName::of(spans, list))
                .collect(),
            goodput,
            requests: (!requests.is_empty()).then(|| Requests {
                summary: tally.summary(),
                slowest: causes::slowest(requests, spans, &by_name),
            }),
            metrics: metrics.by_name.iter().map(OfMetric::of).collect(),
            gpus: data.gpus.clone(),
            against: None,
            has_deaths,
        }
    }
}
