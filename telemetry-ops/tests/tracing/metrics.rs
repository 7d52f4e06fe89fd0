//! What a metric reports, and what it leaves out.

use std::time::Duration;

use serde_json::{Value, json};
use telemetry_ops::testing::never_emitted;
use telemetry_ops::{Catalog, Gauge};

use crate::host::*;

fn triton() -> Backend {
    Backend { backend: "triton" }
}

fn cuda() -> Backend {
    Backend { backend: "cuda" }
}

fn points(metric: &Value) -> Vec<String> {
    let all = metric.get("sum").unwrap_or(&metric["gauge"])["dataPoints"]
        .as_array()
        .unwrap();
    let mut points: Vec<_> = all
        .iter()
        .map(|point| format!("{} {}", attributes(point), point["asDouble"]))
        .collect();
    points.sort();
    points
}

#[test]
fn values_past_the_limit_of_series_count_as_dropped() {
    static DEPTH: Gauge<Outcome> = Gauge::new("depth", "1", "Depth.");
    static WIDE: Catalog = Catalog::new("host").metrics(&[&DEPTH]);
    let (_turn, file) = (turn(), tempfile::NamedTempFile::new().unwrap());
    let tracing = WIDE.start(&to_file("", file.path())).unwrap();
    for tokens in (0..2003).chain([0]) {
        DEPTH.set_with(1, || Outcome { tokens });
    }
    let dropped = tracing.shutdown();
    assert_eq!(dropped.metric_points, 3);
    assert!(dropped.to_string().contains("too many sets of attributes"));
}

#[test]
fn each_kind_is_exported_with_its_unit_and_description() {
    let exported = record(|| {
        TOKENS.add(2);
        TOKENS.add(Some(3usize));
        POWER.set_with(300, triton);
        POWER.set_with(250.5, triton);
        LATENCY.record(Duration::from_millis(500));
        LATENCY.record(2.0);
    });
    let tokens = exported.metric("tokens").unwrap();
    assert_eq!(
        [&tokens["unit"], &tokens["description"]],
        ["{token}", "Tokens."]
    );
    assert_eq!(points(&tokens), ["{} 5.0"]);
    assert_eq!(
        points(&exported.metric("power").unwrap()),
        [r#"{"backend":"triton"} 250.5"#]
    );
    let latency = &exported.metric("latency").unwrap()["histogram"]["dataPoints"][0];
    assert_eq!(
        [&latency["sum"], &latency["explicitBounds"]],
        [&json!(2.5), &json!([0.1, 1.0])]
    );
    assert_eq!(
        never_emitted(&CATALOG, &exported.0),
        ["run", "step", "kernel", "wait", "bytes"]
    );
}

#[test]
fn an_absent_value_is_never_reported_as_zero() {
    let exported = record(|| {
        for absent in [None, Some(f64::NAN), Some(f64::INFINITY)] {
            TOKENS.add(absent);
            TOKENS.follow(absent);
            POWER.set_with(absent, triton);
            LATENCY.record(absent);
        }
        TOKENS.add(-1);
    });
    for name in ["tokens", "power", "latency"] {
        assert_eq!(exported.metric(name), None);
    }
}

#[test]
fn an_absent_value_withdraws_a_gauge() {
    let exported = record(|| {
        POWER.set_with(300, triton);
        POWER.set_with(0, cuda);
        POWER.set_with(None::<f64>, triton);
    });
    assert_eq!(
        points(&exported.metric("power").unwrap()),
        [r#"{"backend":"cuda"} 0.0"#]
    );
}

#[test]
fn a_total_that_went_backwards_adds_nothing() {
    let exported = record(|| {
        for total in [Some(10), Some(15), None, Some(2), Some(6)] {
            BYTES.follow_with(total, triton);
            BYTES.follow_with(100, cuda);
        }
    });
    assert_eq!(
        points(&exported.metric("bytes").unwrap()),
        [
            r#"{"backend":"cuda"} 100.0"#,
            r#"{"backend":"triton"} 19.0"#
        ]
    );
}
