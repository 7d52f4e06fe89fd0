//! Turns metrics' points into one series for each metric, and `up` into each target's scrapes.

use std::collections::{BTreeMap, HashMap};

use super::otlp::{Point, Reading, Source};
use super::series::{Join, Series};

/// The metric in which `telemetry-ops` counts the spans that a process could not send.
pub(super) const SPANS_DROPPED: &str = "telemetry.spans.dropped";
/// The scrape targets that describe a machine, and answer whatever becomes of the job.
pub(super) const MACHINE_EXPORTERS: [&str; 2] = ["dcgm-exporter", "node-exporter"];

/// All the processes and attributes of one metric.
pub(super) struct Metric {
    pub(super) unit: String,
    pub(super) series: Series,
    /// The part of a counter's total, or of a histogram's count, whose attributes say that it failed.
    pub(super) failed: f64,
}

pub(super) struct Target {
    pub(super) name: String,
    /// The time of each scrape, and whether the target answered.
    pub(super) scrapes: BTreeMap<u64, bool>,
}

#[derive(Default)]
pub(super) struct Metrics {
    pub(super) by_name: BTreeMap<String, Metric>,
    pub(super) targets: BTreeMap<u64, Target>,
    /// By the processes' own count.
    pub(super) spans_dropped: f64,
    /// When one of the job's own processes or services last gave a point.
    pub(super) last_sign_of_life: u64,
    /// The time, value and count of the last point of each process and set of attributes.
    last: HashMap<u64, (u64, f64, f64)>,
}

impl Metrics {
    /// `began` is the run's start, if it is known.
    pub(super) fn add(&mut self, source: &Source, point: &Point, began: Option<u64>) {
        let (join, value, count) = match point.reading {
            Reading::Level(up) if point.name == "up" => {
                let new = || Target {
                    name: source.name.clone(),
                    scrapes: BTreeMap::new(),
                };
                let target = self.targets.entry(source.instance).or_insert_with(new);
                target.scrapes.insert(point.time, up > 0.0);
                return;
            }
            // These are about the scraper.
            Reading::Level(_) if point.name.starts_with("scrape_") => return,
            Reading::Level(level) => (Join::Highest, level, 1.0),
            Reading::Total(total) => (Join::Rate, total, total),
            Reading::Observed { sum, count } => (Join::Mean, sum, count),
        };
        if !MACHINE_EXPORTERS
            .iter()
            .any(|name| source.name.starts_with(name))
        {
            self.last_sign_of_life = self.last_sign_of_life.max(point.time);
        }
        let last = self.last.get(&point.series).copied();
        if last.is_some_and(|last| last.0 >= point.time) {
            return;
        }
        self.last.insert(point.series, (point.time, value, count));
        // A scraped server may have counted since long before the run. But what an earlier scrape
        // did not find has been counted since then.
        let start = point
            .start
            .filter(|start| began.is_none_or(|began| *start >= began));
        let earlier_scrape = || {
            let scrapes = &self.targets.get(&source.instance)?.scrapes;
            Some(*scrapes.range(..point.time).next_back()?.0)
        };
        let (from, value, count) = match last {
            _ if join == Join::Highest => (last.map_or(point.time, |last| last.0), value, count),
            Some((time, old, counted)) if !point.is_delta && count >= counted => {
                (time, value - old, count - counted)
            }
            Some((time, ..)) => (start.unwrap_or(time).max(time), value, count),
            None => match start
                .filter(|start| *start < point.time)
                .or_else(earlier_scrape)
            {
                Some(start) => (start, value, count),
                None if point.name == SPANS_DROPPED => (point.time, value, count),
                None => (point.time, 0.0, 0.0),
            },
        };
        if point.name == SPANS_DROPPED {
            self.spans_dropped += value;
            return;
        }
        let unit = point.unit.trim_matches(['{', '}']);
        let metric = self
            .by_name
            .entry(point.name.to_owned())
            .or_insert_with(|| Metric {
                unit: if unit == "1" { "" } else { unit }.to_owned(),
                series: Series::new(join),
                failed: 0.0,
            });
        metric.series.add((from, point.time), value, count);
        if point.failure.is_some() && join != Join::Highest {
            metric.failed += count;
        }
    }
}
