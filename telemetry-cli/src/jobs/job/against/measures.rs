//! Picks what a run is judged by, and keeps only that, so that two runs are never in memory at once.

use std::collections::{BTreeMap, HashMap};

use super::change::{Samples, Statistic};
use crate::jobs::job::data::Data;
use crate::jobs::metrics::{Metric, Metrics};
use crate::jobs::rows::Request;
use crate::jobs::series::Join;
use crate::jobs::spans::{Span, Spans};
use crate::jobs::words::{name, seconds};

/// How many names of spans, and how many metrics, are judged. Each takes a share of the most time.
const MOST: usize = 5;
const LEAST_SHARE: f64 = 0.05;
const PERCENTILES: &[Statistic] = &[
    Statistic::Percentile(50),
    Statistic::Percentile(90),
    Statistic::Percentile(99),
];
const MEAN: &[Statistic] = &[Statistic::Mean];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Latency,
    /// It is shown as work for a second.
    Throughput,
    Step,
    /// A span of a loop. Time moves between these without harm, so it counts only if the step is worse.
    PartOfStep,
}

pub(super) struct Measure {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) statistics: &'static [Statistic],
    pub(super) samples: Samples,
}

#[derive(Default)]
pub(in crate::jobs::job) struct Measures {
    pub(super) times: Vec<Measure>,
    /// How many failed, and how many there are.
    pub(super) failures: BTreeMap<String, (f64, f64)>,
}

impl Measures {
    /// A base run decides which name marks a step, so that both runs use the same.
    pub(in crate::jobs::job) fn of(data: &Data, base: Option<&Self>) -> Self {
        let mut this = Self::default();
        this.of_requests(&data.requests);
        this.of_spans(&data.spans, data.requests.is_empty(), base);
        this.of_metrics(&data.metrics, base.is_none());
        this
    }

    fn add(
        &mut self,
        name: String,
        role: Role,
        statistics: &'static [Statistic],
        samples: Samples,
    ) {
        self.times.extend((!samples.is_empty()).then_some(Measure {
            name,
            role,
            statistics,
            samples,
        }));
    }

    fn get(&self, name: &str) -> Option<&Measure> {
        self.times.iter().find(|measure| measure.name == name)
    }

    fn of_requests(&mut self, requests: &[Request]) {
        let ok = requests.iter().filter(|request| request.is_ok());
        for (at, name) in ["TTFT", "TPOT", "total"].into_iter().enumerate() {
            let times = ok
                .clone()
                .filter_map(|request| Some((request.times()?[at]?, 1.0)));
            self.add(name.to_owned(), Role::Latency, PERCENTILES, times.collect());
        }
        let served = gaps(ok.clone().map(|request| (request.window().1, 1.0)));
        self.add("ok requests".to_owned(), Role::Throughput, MEAN, served);
        let tokens = gaps(
            ok.clone()
                .map(|request| (request.window().1, request.tokens_out as f64)),
        );
        self.add("output tokens".to_owned(), Role::Throughput, MEAN, tokens);
        let all = requests.len();
        self.failures.extend((all > 0).then(|| {
            (
                "requests".to_owned(),
                ((all - ok.count()) as f64, all as f64),
            )
        }));
    }

    fn of_spans(&mut self, spans: &Spans, has_no_requests: bool, base: Option<&Self>) {
        let mut names = spans.by_name();
        let label = |list: &[&Span]| format!("span {}", name(spans.text(list[0].name)));
        // A few failures of one kind would vanish among all the spans.
        for list in names.iter().filter(|_| has_no_requests) {
            let failed = list.iter().filter(|span| span.has_failed).count();
            self.failures
                .insert(label(list), (failed as f64, list.len() as f64));
        }
        names.retain(|list| of_one_process(list).len() > 5);
        let step_label =
            |list: &[&Span]| format!("time for a step, by {}", name(spans.text(list[0].name)));
        let step = match base {
            Some(base) => names
                .iter()
                .find(|list| base.get(&step_label(list)).is_some()),
            None => names
                .iter()
                .take(MOST)
                .find(|list| marks_steps(spans, &names, list)),
        };
        if let Some(list) = step {
            let starts = of_one_process(list)
                .into_iter()
                .map(|span| (span.start, 1.0));
            self.add(step_label(list), Role::Step, MEAN, gaps(starts));
        }
        let time = |list: &[&Span]| list.iter().map(|span| seconds(span.length())).sum::<f64>();
        // Outside a loop, more idle time only means that there is less to do.
        let judged = names
            .iter()
            .filter(|list| has_no_requests && (step.is_some() || !spans.is_idle(list[0])));
        let most = judged.clone().next().map_or(0.0, |list| time(list));
        for (place, list) in judged.enumerate() {
            // The base keeps them all, since a small one can grow to be the largest.
            if base.is_none() || place < MOST && time(list) >= LEAST_SHARE * most {
                let ok = list.iter().filter(|span| !span.has_failed);
                let samples = ok.map(|span| (seconds(span.length()), 1.0)).collect();
                match step {
                    Some(_) => self.add(label(list), Role::PartOfStep, MEAN, samples),
                    None => self.add(label(list), Role::Latency, &PERCENTILES[..2], samples),
                }
            }
        }
    }

    fn of_metrics(&mut self, metrics: &Metrics, is_base: bool) {
        let (mut latencies, mut counters) = (Vec::new(), Vec::new());
        for (full_name, metric) in &metrics.by_name {
            let (label, (sum, count)) = (name(full_name), metric.series.sums());
            let stem = full_name.trim_end_matches("_total");
            let has = |words: &[&str]| {
                stem.split(['_', '.', ':'])
                    .chain([&*metric.unit])
                    .any(|word| words.contains(&word))
            };
            let counter = |name: String| {
                [format!("{name}_total"), name]
                    .iter()
                    .find_map(|name| metrics.by_name.get(name))
            };
            let unit = match &*metric.unit {
                "ms" => Some(1e-3),
                unit => (unit == "s" || has(&["seconds"])).then_some(1.0),
            };
            match (metric.series.join, unit) {
                (Join::Highest, _) => continue,
                (Join::Mean, Some(unit)) => {
                    let pieces = metric
                        .series
                        .pieces
                        .iter()
                        .map(|piece| (piece.1, piece.2 * unit, piece.3));
                    latencies.push((sum * unit, label.clone(), merged(pieces)));
                }
                // `x_seconds_total` is the time that `x_total` or `x_tokens_total` took.
                (Join::Rate, Some(_)) => {
                    let work = stem.strip_suffix("_seconds").and_then(|stem| {
                        counter(stem.to_owned()).or(counter(format!("{stem}_tokens")))
                    });
                    latencies.extend(work.map(|work| {
                        let pieces = rises(metric)
                            .map(|(time, seconds)| (time, seconds, 0.0))
                            .chain(rises(work).map(|(time, work)| (time, 0.0, work)));
                        (sum, format!("{label}, each"), merged(pieces))
                    }));
                    continue;
                }
                (Join::Rate, None)
                    if has(&["error", "errors", "failed", "failure", "failures"]) =>
                {
                    self.failures.insert(label, (sum, f64::INFINITY));
                    continue;
                }
                (Join::Rate, None)
                    if has(&["token", "tokens", "request", "requests"]) && !has(&["max"]) =>
                {
                    counters.push((label.clone(), gaps(rises(metric))));
                }
                _ => {}
            }
            self.failures
                .extend((count > 0.0).then_some((label, (metric.failed, count))));
        }
        latencies.sort_by(|one, other| other.0.total_cmp(&one.0));
        let most = latencies.first().map_or(0.0, |&(time, ..)| time);
        // Requests and spans tell the same more exactly.
        if !self.times.is_empty() {
            return;
        }
        for (place, (time, label, samples)) in latencies.into_iter().enumerate() {
            if is_base || place < MOST && time >= LEAST_SHARE * most {
                self.add(label, Role::Latency, MEAN, samples);
            }
        }
        counters.retain(|(_, samples)| !samples.is_empty());
        for (label, samples) in counters.into_iter().take(MOST) {
            self.add(label, Role::Throughput, MEAN, samples);
        }
    }
}

/// Those of the process that has the most.
fn of_one_process<'a>(list: &[&'a Span]) -> Vec<&'a Span> {
    let mut counts = HashMap::<u32, usize>::new();
    for span in list {
        *counts.entry(span.process).or_default() += 1;
    }
    let most = counts
        .into_iter()
        .map(|(process, count)| (count, process))
        .max();
    list.iter()
        .copied()
        .filter(|span| most.is_some_and(|(_, process)| process == span.process))
        .collect()
}

/// Whether these spans follow each other in a process that spans which repeat keep busy.
fn marks_steps(spans: &Spans, names: &[Vec<&Span>], list: &[&Span]) -> bool {
    let own = of_one_process(list);
    let repeating = names
        .iter()
        .flatten()
        .filter(|span| span.process == own[0].process);
    let busy: f64 = repeating.map(|span| seconds(span.alone)).sum();
    let works = !spans.is_idle(own[0]);
    works
        && own.is_sorted_by(|one, next| one.end <= next.start)
        && busy > 0.5 * seconds(own[own.len() - 1].end - own[0].start)
}

fn rises(counter: &Metric) -> impl Iterator<Item = (u64, f64)> {
    counter.series.pieces.iter().map(|piece| (piece.1, piece.2))
}

/// One sample for each point in time at which some work was done.
fn merged(pieces: impl Iterator<Item = (u64, f64, f64)>) -> Samples {
    let mut samples = BTreeMap::<u64, (f64, f64)>::new();
    for (time, seconds, work) in pieces {
        let sample = samples.entry(time).or_default();
        *sample = (sample.0 + seconds, sample.1 + work);
    }
    samples
        .into_values()
        .filter(|timing| timing.1 > 0.0)
        .collect()
}

/// The time from each piece of work to the next. The time before the first and after the last is left out.
fn gaps(events: impl Iterator<Item = (u64, f64)>) -> Samples {
    let mut events = Vec::from_iter(events.filter(|&(_, work)| work > 0.0));
    events.sort_by_key(|&(time, _)| time);
    let first = events.first().map_or(0, |&(time, _)| time);
    let pairs = events.windows(2).filter(|pair| pair[1].0 > first);
    merged(pairs.map(|pair| (pair[1].0, seconds(pair[1].0 - pair[0].0), pair[1].1)))
}
