//! Scraping, which needs no collector.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::site::{Run, Site, WAITING, run, wait_until};

const PAGE: &str = r#"# HELP vllm:tokens_total Tokens made.
# TYPE vllm:tokens_total counter
vllm:tokens_total{model="a,b=\"c\"}",} 7
# TYPE vllm:tokens_created gauge
vllm:tokens_created 1.7e9
# TYPE llamacpp:busy gauge
llamacpp:busy{slot="0"} NaN
llamacpp:busy{slot="1"} 2.5e0 1395066363000
# TYPE wait_seconds histogram
wait_seconds_bucket{le="0.5"} 1.0
wait_seconds_bucket{le="1"} 3.0
wait_seconds_bucket{le="+Inf"} 4.0
wait_seconds_sum 5.5
wait_seconds_count 4.0
# TYPE size summary
size{quantile="0.5"} 8
size_sum 30.0
size_count 3.0
"#;

/// Serves the file `page` while there is one, and else hangs up.
fn serve(site: &Site, page: &str) -> String {
    let (listener, path) = (TcpListener::bind("127.0.0.1:0").unwrap(), site.path("page"));
    fs::write(&path, page).unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            if let Ok(page) = fs::read_to_string(&path) {
                let _ = write!(&stream, "HTTP/1.0 200 \r\n\r\n{page}");
            }
        }
    });
    port.to_string()
}

/// The data of this metric in each scrape.
fn scraped(site: &Site, name: &str, kind: &str) -> Vec<Value> {
    let of_line = |line: &str| {
        let batch: Value = line.parse().ok()?;
        let metrics = batch["resourceMetrics"][0]["scopeMetrics"][0]["metrics"].as_array()?;
        Some(metrics.iter().find(|it| it["name"] == name)?[kind].clone())
    };
    site.read("job/otel/metrics.jsonl")
        .lines()
        .filter_map(of_line)
        .collect()
}

fn values(site: &Site, name: &str) -> Vec<f64> {
    let value = |data: Value| data["dataPoints"][0]["asDouble"].as_f64().unwrap();
    scraped(site, name, "gauge")
        .into_iter()
        .map(value)
        .collect()
}

#[test]
fn each_kind_of_metric_keeps_its_type_labels_and_values() {
    for page in [PAGE, &PAGE.replace('\n', "\r\n")] {
        let site = Site::new("");
        let port = serve(&site, page);
        let job = "until [ -s job/otel/metrics.jsonl ]; do sleep 0.02; done";
        let said = run(&mut site.bare(&["--job-dir", "job", "--scrape", &port], job))
            .exited(0)
            .stderr;
        assert!(!said.contains("warning"), "{said}");
        let point = |name, kind, keys: &[&str]| {
            let points = scraped(&site, name, kind)[0]["dataPoints"].take();
            Value::from_iter(keys.iter().map(|key| points[0][key].clone()))
        };
        let label = json!([{ "key": "model", "value": { "stringValue": "a,b=\"c\"}" } }]);
        assert_eq!(
            point("vllm_tokens_total", "sum", &["asDouble", "attributes"]),
            json!([7.0, label])
        );
        let busy = scraped(&site, "llamacpp:busy", "gauge")[0]["dataPoints"].take();
        assert_eq!(
            json!([busy[0]["asDouble"], busy[1]["asDouble"]]),
            json!(["NaN", 2.5])
        );
        assert_eq!(
            point(
                "wait_seconds",
                "histogram",
                &["count", "sum", "explicitBounds", "bucketCounts"]
            ),
            json!(["4", 5.5, [0.5, 1.0], ["1", "2", "1"]])
        );
        assert_eq!(
            point("size", "summary", &["count", "sum", "quantileValues"]),
            json!(["3", 30.0, [{ "quantile": 0.5, "value": 8.0 }]])
        );
        assert!(values(&site, "vllm_tokens_created").is_empty());
        let id = site.record("job/run.json")["run_id"].take();
        let instance = format!(":{port}/{}", id.as_str().unwrap());
        assert!(site.read("job/otel/metrics.jsonl").contains(&instance));
    }
}

#[test]
fn up_goes_to_0_when_a_target_dies() {
    let site = Site::new("");
    let port = serve(&site, "a_sum 1\na_count 2\n");
    let running = Run::start(&mut site.bare(&["--job-dir", "job", "--scrape", &port], WAITING));
    wait_until("a scrape", || values(&site, "up").contains(&1.0));
    assert_eq!(values(&site, "a_count")[0], 2.0);
    fs::remove_file(site.path("page")).unwrap();
    wait_until("a failed scrape", || {
        values(&site, "up").last() == Some(&0.0)
    });
    fs::write(site.path("done"), "").unwrap();
    running.finish().exited(0);
}

#[test]
fn the_last_scrape_comes_before_a_signal_and_after_the_job_and_its_failure_is_no_death() {
    for is_signalled in [true, false] {
        let site = Site::new("export = false\ncollector.built_in = true\nscrape.interval_s = 600");
        let port = serve(&site, "tokens 177\n");
        let job = format!("trap 'rm page; exit 0' TERM; {WAITING}");
        let running = Run::start(&mut site.command(&["--scrape", &port], &job));
        site.wait_for("url");
        wait_until("a scrape", || !values(&site, "up").is_empty());
        fs::write(site.path("page"), "tokens 240\n").unwrap();
        match is_signalled {
            true => running.signal(Signal::SIGTERM),
            false => fs::write(site.path("done"), "").unwrap(),
        }
        running.finish().exited(0);
        assert_eq!(
            [values(&site, "tokens"), values(&site, "up")],
            [[177.0, 240.0], [1.0, 1.0]]
        );
    }
}

#[test]
fn a_bad_line_on_a_later_page_is_a_loss() {
    let site = Site::new("");
    let port = serve(&site, "tokens 1\n");
    let running = Run::start(&mut site.bare(&["--job-dir", "job", "--scrape", &port], WAITING));
    wait_until("a scrape", || values(&site, "up").contains(&1.0));
    fs::write(site.path("page"), "<html>\n").unwrap();
    fs::write(site.path("done"), "").unwrap();
    running.finish().exited(0);
    let dropped = site.record("job/run.json")["dropped"].to_string();
    assert!(dropped.contains("text format"), "{dropped}");
}

#[test]
fn a_target_that_never_answers_or_is_not_understood_is_a_loss() {
    let site = Site::new("");
    let ports = format!("{},{}", serve(&site, "<html>\n"), site.ports[3]);
    run(&mut site.bare(&["--scrape", &ports], "true"))
        .exited(0)
        .said(&format!(":{}/metrics: no scrape succeeded", site.ports[3]))
        .said("not in Prometheus's text format");
    let inner = format!("{} run --scrape 1 -- true", env!("CARGO_BIN_EXE_telemetry"));
    run(&mut site.bare(&[], &inner))
        .exited(2)
        .said("move --scrape there");
}
