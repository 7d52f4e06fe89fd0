//! Turns metrics' points into one series for each metric, and `up` into each target's scrapes.

use std::collections::{BTreeMap, HashMap};

use super::otlp::{Point, PointValue, Source};
use super::series::{Aggregation, Series};

/// The metric in which `telemetry-ops` counts the spans that a process could not send.
pub(crate) const SPANS_DROPPED: &str = "telemetry.spans.dropped";
/// The scrape targets that describe a machine, and answer whatever becomes of the job.
pub(crate) const MACHINE_EXPORTERS: [&str; 2] = ["dcgm-exporter", "node-exporter"];

/// All the processes and attributes of one metric.
pub(crate) struct Metric {
    pub(crate) unit: String,
    pub(crate) series: Series,
    /// The part of a counter's total, or of a histogram's count, whose attributes say that it failed.
    pub(crate) failed: f64,
}

pub(crate) struct Target {
    pub(crate) name: String,
    /// The time of each scrape, and whether the target answered.
    pub(crate) scrapes: BTreeMap<u64, bool>,
}

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) by_name: BTreeMap<String, Metric>,
    pub(crate) targets: BTreeMap<u64, Target>,
    /// By the processes' own count.
    pub(crate) spans_dropped: f64,
    /// When one of the job's own processes or services last gave a point.
    pub(crate) last_sign_of_life: u64,
    /// The time, value and count of the last point of each process and set of attributes.
    last: HashMap<u64, (u64, f64, f64)>,
}

impl Metrics {
    /// `run_start` is the run's start, if it is known.
    pub(crate) fn add(&mut self, source: &Source, point: &Point, run_start: Option<u64>) {
        let (aggregation, value, count) = match point.reading {
            PointValue::Level(up) if point.name == "up" => {
                let new = || Target {
                    name: source.name.clone(),
                    scrapes: BTreeMap::new(),
                };
                let target = self.targets.entry(source.instance).or_insert_with(new);
                target.scrapes.insert(point.time, up > 0.0);
                return;
            }
            // These are about the scraper.
            PointValue::Level(_) if point.name.starts_with("scrape_") => return,
            PointValue::Level(level) => (Aggregation::Highest, level, 1.0),
            PointValue::Total(total) => (Aggregation::Rate, total, total),
            PointValue::Observed { sum, count } => (Aggregation::Mean, sum, count),
        };
        let is_source = |exporter: &&str| source.name.starts_with(exporter);
        if !MACHINE_EXPORTERS.iter().any(is_source) {
            self.last_sign_of_life = self.last_sign_of_life.max(point.time);
        }
        let last = self.last.get(&point.series).copied();
        if last.is_some_and(|last| last.0 >= point.time) {
            return;
        }
        self.last.insert(point.series, (point.time, value, count));
        // A scraped server may have counted since long before the run, so an earlier start is
        // ignored. A series that an earlier scrape did not find has counted since that scrape.
        let start = point.start.filter(|start| Some(*start) >= run_start);
        let earlier_scrape = || {
            let scrapes = &self.targets.get(&source.instance)?.scrapes;
            Some(*scrapes.range(..point.time).next_back()?.0)
        };
        let (from, value, count) = match last {
            _ if aggregation == Aggregation::Highest => {
                (last.map_or(point.time, |last| last.0), value, count)
            }
            Some((time, old, counted)) if !point.is_delta && count >= counted => {
                (time, value - old, count - counted)
            }
            Some((time, ..)) => (start.unwrap_or(time).max(time), value, count),
            None => match start.filter(|&at| at < point.time).or_else(earlier_scrape) {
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
                series: Series::new(aggregation),
                failed: 0.0,
            });
        metric.series.add((from, point.time), value, count);
        if point.failure.is_some() && aggregation != Aggregation::Highest {
            metric.failed += count;
        }
    }
}
