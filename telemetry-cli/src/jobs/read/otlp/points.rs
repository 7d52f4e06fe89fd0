//! Each point of a file's gauges, sums and histograms.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::files::OtlpReader;
use super::source::Source;
use super::wire::{Attribute, Json, List, Resource, hash_id, scalar, time};

pub(crate) struct Point<'a> {
    pub(crate) name: &'a str,
    pub(crate) unit: &'a str,
    /// The same for the points of one metric, process and set of attributes.
    pub(crate) series: u64,
    pub(crate) start: Option<u64>,
    pub(crate) time: u64,
    /// Whether it counts only since `start`, and the next point starts anew.
    pub(crate) is_delta: bool,
    /// The error's type or status, if the attributes say that what the point counts has failed.
    pub(crate) failure: Option<String>,
    pub(crate) reading: PointValue,
}

pub(crate) enum PointValue {
    Level(f64),
    Total(f64),
    Observed { sum: f64, count: f64 },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    #[serde(borrow, alias = "resource_metrics")]
    resource_metrics: Json<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResourceMetrics<'a> {
    #[serde(borrow)]
    resource: Option<Resource<'a>>,
    #[serde(alias = "scope_metrics")]
    scope_metrics: Json<'a>,
}

#[derive(Deserialize)]
struct ScopeMetrics<'a> {
    #[serde(borrow)]
    metrics: Json<'a>,
}

#[derive(Deserialize)]
struct Metric<'a> {
    name: Option<String>,
    unit: Option<String>,
    #[serde(borrow, alias = "gauge", alias = "histogram", alias = "summary")]
    #[serde(alias = "exponentialHistogram", alias = "exponential_histogram")]
    sum: Option<Data<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    #[serde(borrow, alias = "data_points")]
    data_points: Json<'a>,
    #[serde(alias = "aggregation_temporality")]
    aggregation_temporality: Json<'a>,
    #[serde(alias = "is_monotonic")]
    is_monotonic: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DataPoint<'a> {
    #[serde(borrow, default)]
    attributes: List<Attribute<'a>>,
    #[serde(alias = "start_time_unix_nano")]
    start_time_unix_nano: Json<'a>,
    #[serde(alias = "time_unix_nano")]
    time_unix_nano: Json<'a>,
    #[serde(alias = "as_double", alias = "asInt", alias = "as_int")]
    as_double: Json<'a>,
    sum: Json<'a>,
    count: Json<'a>,
}

impl OtlpReader {
    pub(crate) fn points(
        &mut self,
        path: &Path,
        mut take: impl FnMut(&Source, &Point),
    ) -> Result<()> {
        self.requests(path, "resourceMetrics", |text| read_points(text, &mut take))
    }
}

/// Reads one request, and returns whether it has a list of metrics. A point that has no time, or no
/// finite value, is passed over.
pub(crate) fn read_points(request: &str, mut take: impl FnMut(&Source, &Point)) -> Result<bool> {
    let list = serde_json::from_str::<Request>(request)?.resource_metrics;
    each(list, |metrics: ResourceMetrics| {
        let source = Source::of(metrics.resource);
        each(metrics.scope_metrics, |scope: ScopeMetrics| {
            each(scope.metrics, |metric| {
                points(&metric, source.instance, |point| take(&source, point))
            })
        })
    })?;
    Ok(list.is_some())
}

/// Parses a list's items one at a time.
fn each<'a, T: Deserialize<'a>>(
    list: Json<'a>,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    for item in list.map_or(Ok(Vec::new()), Vec::<&RawValue>::deserialize)? {
        take(T::deserialize(item)?)?;
    }
    Ok(())
}

fn points(metric: &Metric, process: u64, mut take: impl FnMut(&Point)) -> Result<()> {
    let (Some(name), Some(data)) = (&metric.name, &metric.sum) else {
        return Ok(());
    };
    let temporality = scalar(data.aggregation_temporality).unwrap_or_default();
    let number = |json| scalar(json)?.parse().ok().filter(|n: &f64| n.is_finite());
    each(data.data_points, |point: DataPoint| {
        let reading = match [point.as_double, point.sum, point.count].map(number) {
            [Some(total), ..] if data.is_monotonic == Some(true) => PointValue::Total(total),
            [Some(level), ..] => PointValue::Level(level),
            [_, Some(sum), Some(count)] => PointValue::Observed { sum, count },
            _ => return Ok(()),
        };
        if let Some(now) = time(point.time_unix_nano)?.filter(|now| *now > 0) {
            take(&Point {
                name,
                unit: metric.unit.as_deref().unwrap_or_default(),
                series: hash_id((name, process, point.attributes.hash())),
                failure: failure(&point.attributes),
                start: time(point.start_time_unix_nano)?.filter(|start| (1..=now).contains(start)),
                time: now,
                is_delta: temporality == "1" || temporality.ends_with("DELTA"),
                reading,
            });
        }
        Ok(())
    })
}

/// Why the point counts failures: OpenTelemetry's `error.type`, or an HTTP or gRPC status under one of its usual names.
fn failure(attributes: &List<Attribute>) -> Option<String> {
    const HTTP: [&str; 5] = [
        "http.response.status_code",
        "http.status_code",
        "status_code",
        "status",
        "code",
    ];
    const GRPC: [&str; 2] = ["rpc.response.status_code", "rpc.grpc.status_code"];
    let statuses = |names: &'static [&str]| names.iter().filter_map(|name| attributes.get(name));
    let http =
        || statuses(&HTTP).find(|status| status.len() == 3 && status.starts_with(['4', '5']));
    let grpc = || statuses(&GRPC).find(|status| status != "OK" && status != "0");
    attributes.get("error.type").or_else(http).or_else(grpc)
}
