//! Adds a run's spans and metrics up: by name, by process and by bucket.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::trouble::Clock;
use crate::jobs::goodput::RankTime;
use crate::jobs::read::metrics::Metric;
use crate::jobs::read::rows::quantile;
use crate::jobs::read::series::Aggregation;
use crate::jobs::read::spans::{Process, Span, Spans};
use crate::jobs::words::seconds;

/// The spans of one name, in all processes. Times include those of children.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "OfName")]
pub(super) struct SpanFigures {
    pub(super) name: String,
    pub(super) count: usize,
    pub(super) failed: usize,
    pub(super) total_s: f64,
    pub(super) median_s: f64,
    pub(super) max_s: f64,
    /// The process of the longest.
    pub(super) max_in: String,
}

impl SpanFigures {
    pub(super) fn of(spans: &Spans, list: &[&Span]) -> Option<Self> {
        let longest = list.iter().max_by_key(|span| span.length())?;
        let mut times = Vec::from_iter(list.iter().map(|span| seconds(span.length())));
        times.sort_unstable_by(f64::total_cmp);
        Some(Self {
            name: spans.text(longest.name).to_owned(),
            count: list.len(),
            failed: list.iter().filter(|span| span.has_failed).count(),
            total_s: times.iter().sum(),
            median_s: quantile(&times, 50),
            max_s: seconds(longest.length()),
            max_in: spans.process(longest.process).name.clone(),
        })
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "OfProcess")]
pub(super) struct ProcessFigures {
    pub(super) process: String,
    pub(super) spans: usize,
    /// When its first span began.
    pub(super) first_s: f64,
    /// When its last span ended.
    pub(super) last_s: f64,
    pub(super) last_span: String,
}

impl ProcessFigures {
    pub(super) fn of(spans: &Spans, process: &Process, clock: Clock) -> Self {
        Self {
            process: process.name.clone(),
            spans: process.spans.len(),
            first_s: clock.at(process.first),
            last_s: clock.at(process.last),
            last_span: spans.last_name(process).to_owned(),
        }
    }
}

/// One metric during the run, over all its processes and attributes.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "OfMetric")]
pub(super) struct MetricFigures {
    pub(super) name: String,
    pub(super) unit: String,
    /// How much of the total or count has an `error.type`, or a failing HTTP or gRPC status.
    pub(super) failed: f64,
    #[serde(flatten)]
    pub(super) figures: Figures,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Figures {
    /// How much it rose.
    Counter { total: f64 },
    /// Over its points.
    Gauge { mean: f64, max: f64 },
    /// Of the values that it took in. The mean is null if there are none.
    Histogram { count: f64, mean: Option<f64> },
}

impl MetricFigures {
    pub(super) fn of((name, metric): (&String, &Metric)) -> Self {
        let (series, (sum, count)) = (&metric.series, metric.series.sums());

        let figures = match series.aggregation {
            Aggregation::Rate => Figures::Counter { total: sum },
            Aggregation::Mean => Figures::Histogram {
                count,
                mean: series.mean(),
            },
            Aggregation::Highest => Figures::Gauge {
                mean: sum / count,
                max: series.highest().unwrap_or_default(),
            },
        };
        Self {
            name: name.clone(),
            unit: metric.unit.clone(),
            failed: metric.failed,
            figures,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Goodput {
    /// As `telemetry goodput` gives them.
    pub(super) ranks: Vec<RankTime>,
    pub(super) total: Total,
}

/// Sums over all ranks.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Total {
    pub(super) wall_s: f64,
    pub(super) buckets: BTreeMap<String, f64>,
    pub(super) unaccounted_s: f64,
}

impl Goodput {
    pub(super) fn of(ranks: Vec<RankTime>) -> Self {
        let mut total = Total::default();
        for rank in &ranks {
            total.wall_s += rank.wall_s;
            total.unaccounted_s += rank.unaccounted_s;
            for (bucket, time) in &rank.buckets {
                *total.buckets.entry(bucket.clone()).or_default() += time;
            }
        }
        Self { ranks, total }
    }
}
