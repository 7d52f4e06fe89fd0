//! Picks what a run is judged by, and keeps only that, so that two runs are never in memory at once.

use std::collections::{BTreeMap, HashMap};

use super::change::{Failures, Statistic, Timing};
use crate::jobs::job::data::RunData;
use crate::jobs::read::metrics::{Metric, Metrics};
use crate::jobs::read::rows::Request;
use crate::jobs::read::series::Aggregation;
use crate::jobs::read::spans::{Span, Spans};
use crate::jobs::words::{name, seconds};

/// How many names of spans, and how many metrics, are judged.
const MAX_JUDGED: usize = 5;
/// A name or metric is judged only if it takes this share of the time that the largest takes.
const MIN_SHARE: f64 = 0.05;
const PERCENTILES: &[Statistic] = &[
    Statistic::Percentile(50),
    Statistic::Percentile(90),
    Statistic::Percentile(99),
];
const MEAN: &[Statistic] = &[Statistic::Mean];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Latency,
    /// Shown as work per second.
    Throughput,
    Step,
    /// A span of a loop. Time can move between such spans without harm, so a slower span counts
    /// only if the whole step is slower.
    PartOfStep,
}

pub(super) struct Measure {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) statistics: &'static [Statistic],
    pub(super) samples: Vec<Timing>,
}

#[derive(Default)]
pub(in crate::jobs::job) struct Measures {
    pub(super) times: Vec<Measure>,
    pub(super) failures: BTreeMap<String, Failures>,
}

impl Measures {
    /// A base run decides which name marks a step, so that both runs use the same.
    pub(in crate::jobs::job) fn of(data: &RunData, base: Option<&Self>) -> Self {
        let mut this = Self::default();
        this.of_requests(&data.requests);
        this.of_spans(&data.spans, data.requests.is_empty(), base);
        this.of_metrics(&data.metrics, base.is_none());
        this
    }

    fn add(
        &mut self,
        name: &str,
        role: Role,
        statistics: &'static [Statistic],
        samples: Vec<Timing>,
    ) {
        if !samples.is_empty() {
            let name = name.to_owned();
            self.times.push(Measure {
                name,
                role,
                statistics,
                samples,
            });
        }
    }

    fn add_failures(&mut self, name: String, failed: f64, total: Option<f64>) {
        self.failures.insert(name, Failures { failed, total });
    }

    fn get(&self, name: &str) -> Option<&Measure> {
        self.times.iter().find(|measure| measure.name == name)
    }

    fn of_requests(&mut self, requests: &[Request]) {
        let ok = || requests.iter().filter(|request| request.is_ok());
        for (at, name) in ["TTFT", "TPOT", "total"].into_iter().enumerate() {
            let times = ok().filter_map(|request| request.times()?[at].map(Timing::of_one));
            self.add(name, Role::Latency, PERCENTILES, times.collect());
        }
        let served = gaps(ok().map(|request| (request.window().1, 1.0)));
        self.add("ok requests", Role::Throughput, MEAN, served);
        let tokens = gaps(ok().map(|request| (request.window().1, request.tokens_out as f64)));
        self.add("output tokens", Role::Throughput, MEAN, tokens);
        if !requests.is_empty() {
            let (all, ok) = (requests.len() as f64, ok().count() as f64);
            self.add_failures("requests".to_owned(), all - ok, Some(all));
        }
    }

    fn of_spans(&mut self, spans: &Spans, has_no_requests: bool, base: Option<&Self>) {
        let mut names = spans.by_name();
        let label = |list: &[&Span]| format!("span {}", name(spans.text(list[0].name)));
        // A few failures of one kind would vanish among all the spans.
        for list in names.iter().filter(|_| has_no_requests) {
            let failed = list.iter().filter(|span| span.has_failed).count();
            self.add_failures(label(list), failed as f64, Some(list.len() as f64));
        }
        names.retain(|list| of_one_process(list).len() > 5);
        let step_label =
            |list: &[&Span]| format!("time for a step, by {}", name(spans.text(list[0].name)));
        let step = names.iter().enumerate().find(|(place, list)| match base {
            Some(base) => base.get(&step_label(list)).is_some(),
            None => *place < MAX_JUDGED && marks_steps(spans, &names, list),
        });
        if let Some((_, list)) = step {
            let own = of_one_process(list);
            let starts = own.iter().map(|span| (span.start, 1.0));
            self.add(&step_label(list), Role::Step, MEAN, gaps(starts));
        }
        let time = |list: &[&Span]| list.iter().map(|span| seconds(span.length())).sum::<f64>();
        // Outside a loop, more idle time only means that there is less to do.
        let judged = names
            .iter()
            .filter(|list| has_no_requests && (step.is_some() || !spans.is_idle(list[0])));
        let most = judged.clone().next().map_or(0.0, |list| time(list));
        for (place, list) in judged.enumerate() {
            // The base keeps every name, since a short span can grow to be the longest.
            if base.is_none() || place < MAX_JUDGED && time(list) >= MIN_SHARE * most {
                let ok = list.iter().filter(|span| !span.has_failed);
                let samples = Vec::from_iter(ok.map(|span| Timing::of_one(seconds(span.length()))));
                match step {
                    Some(_) => self.add(&label(list), Role::PartOfStep, MEAN, samples),
                    None => self.add(&label(list), Role::Latency, &PERCENTILES[..2], samples),
                }
            }
        }
    }

    fn of_metrics(&mut self, metrics: &Metrics, is_base: bool) {
        let (mut latencies, mut counters) = (Vec::new(), Vec::new());
        for (full_name, metric) in &metrics.by_name {
            let (label, (sum, count)) = (name(full_name), metric.series.sums());
            let stem = full_name.trim_end_matches("_total");
            let parts = || stem.split(['_', '.', ':']).chain([&*metric.unit]);
            let has = |words: &[&str]| parts().any(|word| words.contains(&word));
            let get = |name: &str| metrics.by_name.get(name);
            let counter = |name: &str| get(&format!("{name}_total")).or(get(name));
            let counts_errors = has(&["error", "errors", "failed", "failure", "failures"]);
            let counts_work = has(&["token", "tokens", "request", "requests"]) && !has(&["max"]);
            let unit = match &*metric.unit {
                "ms" => Some(1e-3),
                unit => (unit == "s" || has(&["seconds"])).then_some(1.0),
            };
            match (metric.series.aggregation, unit) {
                (Aggregation::Highest, _) => continue,
                (Aggregation::Mean, Some(unit)) => {
                    let pieces = metric.series.pieces.iter();
                    let pieces = pieces.map(|piece| (piece.to, piece.value * unit, piece.weight));
                    latencies.push((sum * unit, label.clone(), merged(pieces)));
                }
                // `x_seconds_total` is the time that `x_total` or `x_tokens_total` took.
                (Aggregation::Rate, Some(_)) => {
                    if let Some(stem) = stem.strip_suffix("_seconds")
                        && let Some(work) = counter(stem).or(counter(&format!("{stem}_tokens")))
                    {
                        let times = rises(metric).map(|(time, seconds)| (time, seconds, 0.0));
                        let work = rises(work).map(|(time, work)| (time, 0.0, work));
                        latencies.push((sum, format!("{label}, each"), merged(times.chain(work))));
                    }
                    continue;
                }
                (Aggregation::Rate, None) if counts_errors => {
                    self.add_failures(label, sum, None);
                    continue;
                }
                (Aggregation::Rate, None) if counts_work => {
                    counters.push((label.clone(), gaps(rises(metric))))
                }
                _ => {}
            }
            if count > 0.0 {
                self.add_failures(label, metric.failed, Some(count));
            }
        }
        latencies.sort_by(|one, other| other.0.total_cmp(&one.0));
        let most = latencies.first().map_or(0.0, |&(time, ..)| time);
        // Requests and spans tell the same more exactly.
        if !self.times.is_empty() {
            return;
        }
        for (place, (time, label, samples)) in latencies.into_iter().enumerate() {
            if is_base || place < MAX_JUDGED && time >= MIN_SHARE * most {
                self.add(&label, Role::Latency, MEAN, samples);
            }
        }
        counters.retain(|(_, samples)| !samples.is_empty());
        for (label, samples) in counters.into_iter().take(MAX_JUDGED) {
            self.add(&label, Role::Throughput, MEAN, samples);
        }
    }
}

/// The spans of the process that has the most spans in the list.
fn of_one_process<'a>(list: &[&'a Span]) -> Vec<&'a Span> {
    let mut counts = HashMap::<u32, usize>::new();
    for span in list {
        *counts.entry(span.process).or_default() += 1;
    }
    let busiest = counts
        .keys()
        .max_by_key(|&process| (counts[process], process));
    let own = list.iter().filter(|span| Some(&span.process) == busiest);
    own.copied().collect()
}

/// Whether these spans look like the steps of a loop: they never overlap, and their process spends
/// most of its time in spans that repeat.
fn marks_steps(spans: &Spans, names: &[Vec<&Span>], list: &[&Span]) -> bool {
    let own = of_one_process(list);
    let in_process = |span: &&&Span| span.process == own[0].process;
    let repeating = names.iter().flatten().filter(in_process);
    let busy: f64 = repeating.map(|span| seconds(span.self_time)).sum();
    !spans.is_idle(own[0])
        && own.is_sorted_by(|one, next| one.end <= next.start)
        && busy > 0.5 * seconds(own[own.len() - 1].end - own[0].start)
}

fn rises(counter: &Metric) -> impl Iterator<Item = (u64, f64)> {
    let pieces = counter.series.pieces.iter();
    pieces.map(|piece| (piece.to, piece.value))
}

/// One sample for each point in time at which some work was done.
fn merged(pieces: impl Iterator<Item = (u64, f64, f64)>) -> Vec<Timing> {
    let mut samples = BTreeMap::<u64, Timing>::new();
    for (time, seconds, work) in pieces {
        let sample = samples.entry(time).or_default();
        sample.seconds += seconds;
        sample.work += work;
    }
    samples.retain(|_, timing| timing.work > 0.0);
    samples.into_values().collect()
}

/// The time from each piece of work to the next. The time before the first and after the last is left out.
fn gaps(events: impl Iterator<Item = (u64, f64)>) -> Vec<Timing> {
    let mut events = Vec::from_iter(events.filter(|&(_, work)| work > 0.0));
    events.sort_by_key(|&(time, _)| time);
    let first = events.first().map_or(0, |&(time, _)| time);
    let pairs = events.windows(2).filter(|pair| pair[1].0 > first);
    merged(pairs.map(|pair| (pair[1].0, seconds(pair[1].0 - pair[0].0), pair[1].1)))
}
