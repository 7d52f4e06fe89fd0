//! Turns the body of an OTLP/HTTP request into a line of OTLP JSON.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use serde::de::IgnoredAny;
use serde_value::Value;

use crate::jobs::run::folder::DataKind;

pub(crate) const MAX_BYTES: usize = 64 << 20;

pub(super) const JSON: &str = "application/json";
pub(super) const PROTOBUF: &str = "application/x-protobuf";

pub(super) fn is_json(headers: &HeaderMap) -> bool {
    has(headers, CONTENT_TYPE, JSON)
}

fn has(headers: &HeaderMap, name: HeaderName, start: &str) -> bool {
    let lower = |value: &HeaderValue| value.as_bytes().to_ascii_lowercase();
    let value = headers.get(name).map(lower).unwrap_or_default();
    value.starts_with(start.as_bytes())
}

/// One request's data.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub(super) kind: DataKind,
    pub(super) headers: &'a HeaderMap,
    pub(super) body: &'a [u8],
}

impl Batch<'_> {
    pub(super) fn to_line(self) -> Result<String> {
        let is_json = is_json(self.headers);
        let is_known = is_json || has(self.headers, CONTENT_TYPE, PROTOBUF);
        ensure!(is_known, "it is neither protobuf nor JSON");
        if !has(self.headers, CONTENT_ENCODING, "gzip") {
            return line(self.kind, is_json, self.body);
        }
        let mut plain = Vec::new();
        let mut decoder = MultiGzDecoder::new(self.body).take(MAX_BYTES as u64 + 1);
        decoder.read_to_end(&mut plain)?;
        ensure!(plain.len() <= MAX_BYTES, "it is past the limit of 64 MiB");
        line(self.kind, is_json, &plain)
    }
}

fn line(signal: DataKind, is_json: bool, body: &[u8]) -> Result<String> {
    if is_json {
        let text = str::from_utf8(body)?.trim();
        // The parser's error would quote a string whole, and it may hold prompts.
        ensure!(text.starts_with('{'), "it is no JSON object");
        let keys: BTreeMap<String, IgnoredAny> =
            serde_json::from_str(text).context("it is no JSON object")?;
        let wanted = match signal {
            DataKind::Traces => ["resourceSpans", "resource_spans"],
            DataKind::Metrics => ["resourceMetrics", "resource_metrics"],
            DataKind::Logs => ["resourceLogs", "resource_logs"],
        };
        ensure!(
            keys.is_empty() || wanted.iter().any(|key| keys.contains_key(*key)),
            "it was sent to /v1/{}, and has no `{}`",
            signal.name(),
            wanted[0]
        );
        // JSON has raw line breaks only between its tokens.
        return Ok(text.replace(['\r', '\n'], ""));
    }
    match signal {
        DataKind::Traces => decoded::<ExportTraceServiceRequest>(body),
        DataKind::Metrics => decoded::<ExportMetricsServiceRequest>(body),
        DataKind::Logs => decoded::<ExportLogsServiceRequest>(body),
    }
}

fn decoded<T: prost::Message + Default + serde::Serialize>(body: &[u8]) -> Result<String> {
    let request = T::decode(body)?;
    let line = serde_json::to_string(&request)?;
    if !line.contains("null") {
        return Ok(line);
    }
    let mut value = serde_value::to_value(request)?;
    spell_out_nulls(&mut value);
    Ok(serde_json::to_string(&value)?)
}

/// serde_json writes `null` for what is absent, and for NaN and infinity. OTLP JSON leaves the
/// first out, and has the others as strings.
fn spell_out_nulls(value: &mut Value) {
    match value {
        Value::F64(number) if !number.is_finite() => {
            *value = Value::String(number.to_string().replace("inf", "Infinity"));
        }
        Value::Option(Some(inner)) | Value::Newtype(inner) => spell_out_nulls(inner),
        Value::Seq(items) => items.iter_mut().for_each(spell_out_nulls),
        Value::Map(members) => {
            members.retain(|_, value| !matches!(value, Value::Option(None) | Value::Unit));
            members.values_mut().for_each(spell_out_nulls);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
    use opentelemetry_proto::tonic::metrics::v1::*;
    use prost::Message;

    use super::DataKind::{Logs, Metrics, Traces};

    #[test]
    fn json_must_be_of_the_signal_that_it_was_sent_to() {
        let line = |signal, body: &str| super::line(signal, true, body.as_bytes());
        let spans = r#"{"later":1,"resourceSpans":[]}"#;
        assert_eq!(line(Traces, spans).unwrap(), spans);
        assert_eq!(line(Logs, "{}").unwrap(), "{}");
        let refusal = line(Metrics, spans).unwrap_err().to_string();
        assert!(refusal.contains("no `resourceMetrics`"), "{refusal}");
        for body in ["[]", r#""a prompt""#] {
            let refusal = line(Traces, body).unwrap_err();
            assert_eq!(format!("{refusal:#}"), "it is no JSON object");
        }
    }

    #[test]
    fn what_is_absent_is_left_out_and_what_is_not_finite_is_a_string() {
        let data_points = vec![HistogramDataPoint {
            sum: Some(f64::NAN),
            max: Some(f64::INFINITY),
            explicit_bounds: vec![f64::NEG_INFINITY, 0.5],
            ..Default::default()
        }];
        let histogram = Histogram {
            data_points,
            aggregation_temporality: 2,
        };
        let metrics = vec![Metric {
            data: Some(metric::Data::Histogram(histogram)),
            ..Default::default()
        }];
        let scope_metrics = vec![ScopeMetrics {
            metrics,
            ..Default::default()
        }];
        let resource_metrics = vec![ResourceMetrics {
            scope_metrics,
            ..Default::default()
        }];
        let body = ExportMetricsServiceRequest { resource_metrics }.encode_to_vec();

        let line = super::line(Metrics, false, &body).unwrap();
        for part in [
            r#""histogram":{"#,
            r#""sum":"NaN""#,
            r#""max":"Infinity""#,
            r#"["-Infinity",0.5]"#,
        ] {
            assert!(line.contains(part), "{line}");
        }
        assert!(
            !line.contains("null") && !line.contains(r#""min""#),
            "{line}"
        );
    }
}
