//! Turns a page of Prometheus metrics into OTLP, as the OpenTelemetry Collector would.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use opentelemetry_proto::tonic::metrics::v1::summary_data_point::ValueAtQuantile;
use opentelemetry_proto::tonic::metrics::v1::*;
use opentelemetry_proto::tonic::resource::v1::Resource;
use prometheus_scraper::borrowed::{BucketCount, MetricFamily, MetricValue};
use prometheus_scraper::owned::MetricType;
use prometheus_scraper::{Format, TextFormat, parse_payload};
use prost::Message;

/// A request in protobuf, and whether the whole page was understood. Without a page, `up` is 0.
/// `times` is from when the counters count until now, in Unix nanoseconds.
pub(super) fn batch(
    page: Option<&str>,
    resource: &BTreeMap<String, String>,
    times: Range<u64>,
) -> (Vec<u8>, bool) {
    let mut parts = match page {
        Some(page) if page.contains("# TYPE") => vec![page],
        // Where no types are declared, the parser takes `x_sum` and `x_count` for one metric.
        _ => Vec::from_iter(page.unwrap_or_default().lines()),
    };
    parts.push(if page.is_some() { "up 1" } else { "up 0" });
    let parse = |part| parse_payload(str::as_bytes(part), Format::Text(TextFormat::Prometheus));
    let families = Vec::from_iter(parts.into_iter().flat_map(parse));
    let parsed = families.iter().flatten();
    let understood = || parsed.clone().filter(|family| !family.metric.is_empty());
    // Python's client gives the time at which `x` or `x_total` began as a gauge, `x_created`.
    let stems =
        BTreeSet::from_iter(understood().map(|family| family.name.trim_end_matches("_total")));
    let is_start = |name: &str| {
        name.strip_suffix("_created")
            .is_some_and(|stem| stems.contains(stem))
    };
    let measured = understood().filter(|family| !is_start(&family.name));
    let metrics = measured.map(|family| metric(family, &times)).collect();
    let attributes = Vec::from_iter(resource.iter().map(|(key, text)| attribute(key, text)));
    let resource_metrics = vec![ResourceMetrics {
        resource: Some(Resource {
            attributes,
            ..Default::default()
        }),
        scope_metrics: vec![ScopeMetrics {
            metrics,
            ..Default::default()
        }],
        ..Default::default()
    }];
    let request = MetricsData { resource_metrics }.encode_to_vec();
    (request, families.iter().all(Result::is_ok))
}

fn metric(family: &MetricFamily, times: &Range<u64>) -> Metric {
    let (mut numbers, mut histograms, mut summaries) = (Vec::new(), Vec::new(), Vec::new());
    let (start_time_unix_nano, time_unix_nano) = (times.start, times.end);
    for series in &family.metric {
        let labels = series.label.iter();
        let attributes = Vec::from_iter(labels.map(|label| attribute(&label.name, &label.value)));
        let number = |value, start_time_unix_nano| NumberDataPoint {
            value: Some(number_data_point::Value::AsDouble(value)),
            attributes: attributes.clone(),
            start_time_unix_nano,
            time_unix_nano,
            ..Default::default()
        };
        match &series.value {
            MetricValue::Counter(it) => numbers.push(number(it.value.as_f64(), times.start)),
            MetricValue::Gauge(it) | MetricValue::Untyped(it) => {
                numbers.push(number(it.as_f64(), 0))
            }
            MetricValue::Histogram(it) => histograms.push(HistogramDataPoint {
                sum: it.sample_sum.map(|sum| sum.as_f64()),
                attributes,
                start_time_unix_nano,
                time_unix_nano,
                ..buckets(&it.counts)
            }),
            MetricValue::Summary(it) => summaries.push(SummaryDataPoint {
                count: it.sample_count.unwrap_or(0),
                sum: it.sample_sum.map_or(0.0, |sum| sum.as_f64()),
                quantile_values: Vec::from_iter(it.quantile.iter().map(|point| ValueAtQuantile {
                    quantile: point.quantile,
                    value: point.value,
                })),
                attributes,
                start_time_unix_nano,
                time_unix_nano,
                flags: 0,
            }),
            // The other kinds are not of this format.
            _ => {}
        }
    }
    let aggregation_temporality = AggregationTemporality::Cumulative.into();
    let data = match family.r#type {
        MetricType::Counter => Data::Sum(Sum {
            data_points: numbers,
            aggregation_temporality,
            is_monotonic: true,
        }),
        MetricType::Histogram => Data::Histogram(Histogram {
            data_points: histograms,
            aggregation_temporality,
        }),
        MetricType::Summary => Data::Summary(Summary {
            data_points: summaries,
        }),
        _ => Data::Gauge(Gauge {
            data_points: numbers,
        }),
    };
    Metric {
        name: match family.name.strip_prefix("vllm:") {
            Some(rest) => format!("vllm_{rest}"),
            None => family.name.to_string(),
        },
        description: family.help.as_deref().unwrap_or_default().to_owned(),
        data: Some(data),
        ..Default::default()
    }
}

/// Prometheus counts all that is below a bound, and OTLP what is between two bounds.
fn buckets(counts: &BucketCount) -> HistogramDataPoint {
    let mut below: Vec<_> = match counts {
        BucketCount::Int { buckets, .. } => buckets
            .iter()
            .map(|bucket| (bucket.upper_bound, bucket.cumulative_count))
            .collect(),
        BucketCount::Float { buckets, .. } => buckets
            .iter()
            .map(|bucket| (bucket.upper_bound, bucket.cumulative_count as u64))
            .collect(),
    };
    below.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut point = HistogramDataPoint::default();
    for (bound, total) in below {
        point.explicit_bounds.push(bound);
        point.bucket_counts.push(total.saturating_sub(point.count));
        point.count = point.count.max(total);
    }
    // OTLP leaves out the last bound, which is infinite.
    point.explicit_bounds.pop();
    point
}

fn attribute(key: &str, text: &str) -> KeyValue {
    let value = Some(any_value::Value::StringValue(text.to_owned()));
    KeyValue {
        key: key.to_owned(),
        value: Some(AnyValue { value }),
        ..Default::default()
    }
}
