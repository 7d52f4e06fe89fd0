//! The rows of the page's timeline.

use super::sections::MAX_ROWS;
use crate::jobs::goodput::account;
use crate::jobs::job::answer::JobReport;
use crate::jobs::job::data::RunData;
use crate::jobs::job::gpus;
use crate::jobs::read::series::{Aggregation, Series};
use crate::jobs::words::seconds;

pub(super) struct Lane {
    pub(super) group: &'static str,
    pub(super) name: String,
    /// What follows each value.
    pub(super) unit: String,
    /// One list of steps; for a process with buckets, the shares of its productive, other and idle time.
    pub(super) layers: Vec<Vec<Option<f32>>>,
}

pub(super) fn all(data: &RunData, answer: &JobReport) -> Vec<Lane> {
    let (spans, mut lanes) = (&data.spans, Vec::new());
    let mut add = |group, name: &str, unit: &str, layers: &[Series]| {
        let layers = Vec::from_iter(layers.iter().map(|layer| layer.steps(data.axis)));
        if layers.iter().flatten().any(Option::is_some) {
            lanes.push(Lane {
                group,
                name: name.to_owned(),
                unit: unit.to_owned(),
                layers,
            });
        }
    };
    let mut processes = spans.in_order();
    if processes.len() > MAX_ROWS {
        processes.sort_by_cached_key(|process| !answer.is_straggler(&process.name));
    }
    for process in processes {
        let mut layers = [(); 3].map(|()| Series::new(Aggregation::Rate));
        if answer.goodput.is_none() {
            for span in spans.of(process) {
                layers[0].add((span.start, span.end), seconds(span.self_time), 1.0);
            }
            add("Processes", &process.name, "spans at work", &layers[..1]);
            continue;
        }
        account(spans, process, |bucket, from, to| {
            let layer = match bucket {
                "productive" => 0,
                "idle" => 2,
                _ => 1,
            };
            layers[layer].add((from, to), seconds(to - from), 1.0);
        });
        add("Processes", &process.name, "", &layers);
    }
    let (mut in_flight, mut longest) = (
        Series::new(Aggregation::Rate),
        Series::new(Aggregation::Highest),
    );
    for request in &data.requests {
        in_flight.add(request.window(), request.total_s, 1.0);
        longest.add(request.window(), request.total_s * 1e3, 1.0);
    }
    add("Requests", "in flight", "on average", &[in_flight]);
    add("Requests", "the slowest in flight", "ms in all", &[longest]);
    for gpu in &data.gpus {
        for ((figure, unit), series) in gpus::FIGURES.iter().zip(gpu.series.chunks(1)) {
            let name = format!("{} GPU {} {figure}", gpu.node, gpu.gpu);
            add("GPUs", &name, unit, series);
        }
    }
    for target in data.metrics.targets.values() {
        let (mut series, mut before) = (Series::new(Aggregation::Mean), None);
        for (&time, &is_up) in &target.scrapes {
            let from = before.replace(time).unwrap_or(time);
            series.add((from, time), 100.0 * f64::from(is_up), 1.0);
        }
        add("Scrape targets", &target.name, "% up", &[series]);
    }
    for (name, metric) in &data.metrics.by_name {
        let words = match metric.series.aggregation {
            Aggregation::Highest => "at most",
            Aggregation::Rate => "a second",
            Aggregation::Mean => "on average",
        };
        let unit = format!("{} {words}", metric.unit);
        add("Metrics", name, &unit, std::slice::from_ref(&metric.series));
    }
    lanes
}
