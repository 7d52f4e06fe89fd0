//! A server that has only `/metrics`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::planted::{Job, attribute};
use crate::{assert_says, json, run};

/// What a server does in each second.
#[derive(Clone, Copy)]
struct Load {
    requests: f64,
    errors: f64,
    seconds_each: f64,
    token_seconds: f64,
    dies_at: u32,
}

const USUAL: Load = Load {
    requests: 20.0,
    errors: 0.0,
    seconds_each: 0.2,
    token_seconds: 0.001,
    dies_at: 99,
};

/// Twelve scrapes, of which the first finds the server still starting.
fn server(seed: u64, load: Load) -> TempDir {
    let (mut job, mut lines, mut busy) = (Job::new(seed), String::new(), 0.0);
    for second in 0..12 {
        let time = job.nanoseconds(f64::from(second));
        let point = |value: f64, status: u32| json!({"timeUnixNano": time, "asDouble": value, "attributes": [attribute("status", status)]});
        let counter = |name: &str, points: Value| json!({"name": name, "sum": {"isMonotonic": true, "dataPoints": points}});
        let (is_up, seconds) = ((1..load.dies_at).contains(&second), f64::from(second));
        let mut metrics =
            vec![json!({"name": "up", "gauge": {"dataPoints": [point(f64::from(is_up), 0)]}})];
        if is_up {
            let served = load.requests * seconds;
            busy += load.requests * load.seconds_each * (0.9 + 0.2 * job.random.f64());
            metrics.extend([
                counter("http_requests_total", json!([point(served, 200), point(load.errors * seconds, 500)])),
                counter("tokens_total", json!([point(served * 100.0, 0)])),
                counter("tokens_seconds_total", json!([point(served * 100.0 * load.token_seconds, 0)])),
                json!({"name": "latency_seconds", "histogram": {"dataPoints": [{"timeUnixNano": time, "count": served, "sum": busy}]}}),
            ]);
        }
        lines += &format!(
            "{}\n",
            json!({"resourceMetrics": [{"scopeMetrics": [{"metrics": metrics}]}]})
        );
    }
    let folder = job.folder();
    fs::write(folder.path().join("otel/metrics.jsonl"), lines).unwrap();
    folder
}

#[test]
fn counters_are_counted_from_the_servers_start() {
    let answer = json("job", server(1, USUAL).path(), &[]);
    let requests = json!({"name": "http_requests_total", "unit": "", "kind": "counter", "total": 220.0, "failed": 0.0});
    assert_eq!(
        (&answer["metrics"][0], &answer["outages"]),
        (&requests, &json!([]))
    );
    let mean = answer["metrics"][1]["mean"].as_f64().unwrap();
    assert!((0.19..0.21).contains(&mean), "{mean}");
}

#[test]
fn requests_that_failed_are_told_first() {
    let third_line = |errors| {
        let output = run("job", server(1, Load { errors, ..USUAL }).path(), &[]);
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().nth(2).unwrap().to_owned()
    };
    assert_eq!(
        third_line(20.0),
        "By the metric http_requests_total, 220 of 440 failed."
    );
    assert_eq!(third_line(0.0), "Note: the run has no spans");
}

#[test]
fn the_server_is_judged_by_its_metrics() {
    let base = server(1, USUAL);
    for (load, code, words) in [
        (USUAL, 0, "Nothing is clearly worse"),
        (
            Load {
                seconds_each: 0.3,
                ..USUAL
            },
            1,
            "latency_seconds (",
        ),
        (
            Load {
                token_seconds: 0.002,
                ..USUAL
            },
            1,
            "tokens_seconds_total, each (2.0 ms; before, 1.0",
        ),
        (
            Load {
                requests: 10.0,
                ..USUAL
            },
            1,
            "tokens_total (1000 a second; before, 2000",
        ),
        (
            Load {
                errors: 2.0,
                ..USUAL
            },
            1,
            "failures of http_requests_total (22 of 242",
        ),
        (
            Load {
                dies_at: 8,
                ..USUAL
            },
            1,
            "a scrape target was down",
        ),
    ] {
        let output = run(
            "job",
            server(2, load).path(),
            &["--against", base.path().to_str().unwrap()],
        );
        let text = String::from_utf8(output.stdout).unwrap();
        assert_says(text.lines().nth(2).unwrap(), &[words]);
        assert_eq!(output.status.code(), Some(code));
    }
}
