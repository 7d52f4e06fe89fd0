//! `telemetry_core::testing`. Cargo's variables turn real reporting off here, and it goes on anyway.

use serde_json::{Value, json};
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry};
use telemetry_tests::oracle::Schema;

#[derive(Telemetry)]
struct Config {
    #[telemetry(allow = ["Listed \"Name\""])]
    name: &'static str,
    #[telemetry(with = |pin| pin.unwrap())]
    pin: Option<u64>,
}

#[derive(Telemetry)]
enum Event {
    Used(#[telemetry] u64),
}

const APP: App<Config, Event> = App::new("acme", "1.0.0");

fn start(name: &'static str, pin: Option<u64>) -> TestReporter<Config, Event> {
    TestReporter::start(&APP, &Config { name, pin })
}

#[test]
fn reports_are_real_and_stay_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let endpoint = format!("file://{}/reports.jsonl", folder.path().display()).leak();
    let config = |pin| Config {
        name: "private",
        pin,
    };
    let mut reporter = TestReporter::start(&APP.endpoint(endpoint).opt_in(), &config(Some(1)));
    reporter.handle().record(&Event::Used(7));
    reporter.assert_never_sends(&["private"]);
    reporter.update(&config(Some(2)));

    let reports: Vec<Value> = reporter
        .stop()
        .iter()
        .map(|report| report.parse().unwrap())
        .collect();
    reports
        .iter()
        .for_each(|report| Schema::of("report").assert_valid(report));
    let parts: Value = reports
        .iter()
        .map(|report| json!([report["kind"], report["config"], report["events"]]))
        .collect();
    let used = json!({"name": "Used", "fields": {"value": 7}, "count": 1});
    assert_eq!(
        parts,
        json!([["start", {"pin": 1}, []], ["heartbeat", null, [used]], ["stop", {"pin": 2}, []]])
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
#[should_panic = "secret 1 would be sent, at or after the key `name`"]
fn text_is_found_in_any_case_and_through_escapes() {
    start("listed \"name\"", Some(1)).assert_never_sends(&["absent", "LISTED \"NAME\""]);
}

#[test]
#[should_panic = "secret 0 would be sent, at or after the key `value`"]
fn a_number_in_a_pending_event_is_found() {
    let mut reporter = start("", Some(1));
    reporter.record(&Event::Used(4_111_111_111_111_111));
    reporter.assert_never_sends(&["4111111111111111"]);
}

#[test]
#[should_panic = "could not be captured"]
fn a_failed_capture_proves_nothing() {
    start("", None).assert_never_sends(&["secret"]);
}

#[test]
#[should_panic = "at least one secret"]
fn an_empty_secret_is_refused() {
    start("", Some(1)).assert_never_sends(&[""]);
}
