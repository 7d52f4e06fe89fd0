//! Finds the signs of why a job ended as it did: errors, a silence, and targets that stopped answering.
//!
//! | Sign | When it is told |
//! |---|---|
//! | the first error | a span failed; the first error that ended a process is told too |
//! | failed requests | a request did not end `ok`, or a metric counts some with an `error.type` or a failing HTTP or gRPC status |
//! | a hang | no span ended for twice the job's longest usual pause, and for 5 seconds; or for a minute, if the job ended by itself. A server may be idle for any time, so it must also look stuck |
//! | a dead process | a rank has no spans, or its spans end long before the others' |
//! | a dead scrape target | a target stopped answering before the last scrape |
//! | missing data | data was dropped, or the traces look sampled |

use std::time::UNIX_EPOCH;

use schemars::JsonSchema;
use serde::Serialize;

use super::data::{RunData, windows};
use crate::jobs::read::metrics::Metrics;
use crate::jobs::read::spans::{Failure, Process, Spans};
use crate::jobs::words::seconds;

/// An SDK may hold spans back for five seconds, and lose them in a kill.
const LEAST_HANG_S: f64 = 5.0;
/// A job that ends by itself may take a while to save its results and to leave.
const LEAST_SLOW_EXIT_S: f64 = 60.0;
/// How the gauge of open requests ends its name in OpenTelemetry, vLLM, llama.cpp and SGLang.
const OPEN_REQUESTS: [&str; 4] = [
    "server.active_requests",
    "requests_running",
    "requests_processing",
    "num_running_reqs",
];
const SIGKILL: i32 = 9;

/// Counts seconds from the run's start.
#[derive(Clone, Copy)]
pub(super) struct Clock(pub(super) u64);

impl Clock {
    pub(super) fn at(self, time: u64) -> f64 {
        seconds(time.saturating_sub(self.0))
    }
}

#[derive(PartialEq, Serialize, JsonSchema)]
pub(super) struct FailedSpan {
    pub(super) process: String,
    pub(super) span: String,
    /// Empty if the span does not say.
    pub(super) error: String,
    /// When the span ended.
    pub(super) at_s: f64,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Errors {
    /// How many spans failed.
    pub(super) count: usize,
    /// The one that ended first.
    pub(super) first: FailedSpan,
    /// In a job that failed, the first error after which its process began no more spans.
    pub(super) fatal: Option<FailedSpan>,
    /// The processes that had stopped before that error with none of their own, if most ended in one.
    pub(super) stopped_before: Vec<String>,
}

pub(super) fn errors(spans: &Spans, has_failed: bool, clock: Clock) -> Option<Errors> {
    let earliest = |failure: &dyn Fn(&Process) -> Option<&Failure>| {
        let processes = spans.processes.values();
        let failures = processes.filter_map(|process| Some((process, failure(process)?)));
        let (process, failure) = failures.min_by_key(|(_, failure)| failure.end)?;
        Some(FailedSpan {
            process: process.name.clone(),
            span: spans.text(failure.name).to_owned(),
            error: failure.error.clone(),
            at_s: clock.at(failure.end),
        })
    };
    let died_of_error = |process: &Process| {
        let error = process.last_error.as_ref().filter(|_| has_failed);
        error.is_some_and(|error| spans.of(process).all(|span| span.start <= error.end))
    };
    let fatal = earliest(&|process| {
        process
            .last_error
            .as_ref()
            .filter(|_| died_of_error(process))
    });
    let mut others = spans.in_order();
    others.retain(|process| !died_of_error(process));
    let have_most_died = 2 * others.len() < spans.processes.len();
    let fatal_s = fatal.as_ref().map(|fatal| fatal.at_s);
    others.retain(|process| have_most_died && Some(clock.at(process.last)) < fatal_s);
    Some(Errors {
        count: spans.all.iter().filter(|span| span.has_failed).count(),
        first: earliest(&|process| process.first_error.as_ref())?,
        fatal,
        stopped_before: others.iter().map(|process| process.name.clone()).collect(),
    })
}

/// The time in which the job wrote no spans and served no requests.
#[derive(Serialize, JsonSchema)]
pub(super) struct Silence {
    /// From the run's start to the first span or request.
    pub(super) before_s: f64,
    /// From the last one to the run's end, or to now if the run has not ended.
    pub(super) after_s: f64,
    /// Whether the job seems hung: that time is far longer than its earlier pauses, and it is not idle.
    pub(super) is_long: bool,
    /// Whether that time is as long, but the job is a server, and nothing shows that it was stuck.
    pub(super) is_idle: bool,
}

pub(super) fn silence(data: &RunData, ended_by_itself: bool) -> Option<Silence> {
    let record = data.run.record.as_ref()?;
    let now = || UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let (start, end) = (record.start(), record.end().unwrap_or_else(now));
    let windows = || windows(&data.spans, &data.requests);
    let first = windows().map(|(from, _)| from).min()?;
    let mut ends = Vec::from_iter(windows().map(|(_, to)| to));
    ends.sort_unstable();
    let last = *ends.last()?;
    let mut pauses = Vec::from_iter(ends.windows(2).map(|pair| pair[1] - pair[0]));
    pauses.sort_unstable();
    // The longest pause may have been a start-up, which does not come again.
    let usual = seconds(pauses.into_iter().nth_back(1).unwrap_or(0));
    let least = match ended_by_itself {
        true => LEAST_SLOW_EXIT_S.max(seconds(last - first) / 2.0),
        false => LEAST_HANG_S,
    };
    let after_s = seconds(end.saturating_sub(last));
    let is_unusual = after_s > least.max(2.0 * usual);
    let is_idle = is_unusual && is_idle_server(data, last, end);
    Some(Silence {
        before_s: seconds(first.saturating_sub(start)),
        after_s,
        is_long: is_unusual && !is_idle,
        is_idle,
    })
}

/// A server is stuck if a gauge shows open requests throughout a part of its silence, or if it
/// stopped giving metrics and had to be killed.
fn is_idle_server(data: &RunData, silent_from: u64, end: u64) -> bool {
    let mut gauges = Vec::from_iter(&data.metrics.by_name);
    gauges.retain(|(name, _)| OPEN_REQUESTS.iter().any(|ending| name.ends_with(ending)));
    let readings = gauges.iter().flat_map(|(_, gauge)| &gauge.series.pieces);
    let busy = readings
        .filter(|piece| piece.to > silent_from && piece.value > 0.0)
        .map(|piece| piece.to);
    let busy_times = busy.clone().min().zip(busy.max());
    let has_stuck_request = busy_times.is_some_and(|(from, to)| seconds(to - from) >= LEAST_HANG_S);
    let was_killed = data.run.record.as_ref().is_some_and(|run| {
        let never_obeyed = run.stopped.is_some() && run.ended_ms.is_none();
        never_obeyed || run.signal == Some(SIGKILL) || run.exit_code == Some(128 + SIGKILL)
    });
    let is_frozen = was_killed && data.metrics.last_sign_of_life < silent_from.midpoint(end);
    (data.is_server || !gauges.is_empty()) && !has_stuck_request && !is_frozen
}

/// A time in which a scrape target did not answer.
#[derive(Serialize, JsonSchema)]
pub(super) struct Outage {
    pub(super) target: String,
    /// Its last answer before. Null if it never answered.
    pub(super) last_answer_s: Option<f64>,
    /// The first scrape that failed.
    pub(super) from_s: f64,
    /// Its next answer. Null if none came.
    pub(super) back_s: Option<f64>,
}

/// A server that is still starting has no outage, and nor has one that stops as the run ends.
pub(super) fn outages(metrics: &Metrics, end: Option<u64>, clock: Clock) -> Vec<Outage> {
    let mut outages = Vec::new();
    for target in metrics.targets.values() {
        let scrapes = Vec::from_iter(target.scrapes.range(..=end.unwrap_or(u64::MAX)));
        let spells = Vec::from_iter(scrapes.chunk_by(|one, next| one.1 == next.1));
        for (at, spell) in spells.iter().enumerate().filter(|(_, spell)| !spell[0].1) {
            let before = spells[..at].last().and_then(|spell| spell.last());
            let after = spells.get(at + 1).map(|spell| spell[0]);
            let is_outage = match (before, after) {
                (None, _) => !target.scrapes.values().any(|is_up| *is_up),
                (Some(_), None) => spell.len() > 1,
                (Some(_), Some(_)) => true,
            };
            outages.extend(is_outage.then(|| Outage {
                target: target.name.clone(),
                last_answer_s: before.map(|&(time, _)| clock.at(*time)),
                from_s: clock.at(*spell[0].0),
                back_s: after.map(|(time, _)| clock.at(*time)),
            }));
        }
    }
    outages.sort_by(|one, other| one.from_s.total_cmp(&other.from_s));
    outages
}
