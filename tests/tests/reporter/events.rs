//! Events are counted, within bounds, and none goes missing unsaid.

use serde_json::{Value, json};
use telemetry_tests::reporting::host::HEARTBEAT;
use telemetry_tests::reporting::listed::items;
use telemetry_tests::reporting::wait_until;

use crate::{host, sunk};

pub fn counted(report: &Value) -> u64 {
    let counts = items(&report["events"]).iter();
    counts.map(|event| event["count"].as_u64().unwrap()).sum()
}

pub fn dropped(report: &Value) -> u64 {
    report["events_dropped"].as_u64().unwrap()
}

#[test]
fn equal_events_become_one_count() {
    let steps = "record=1 record=2 record=1 record-failed record-failed record-private";
    let stop = sunk(&host().run(&format!("sink start sent=1 {steps} shutdown record=3"))).remove(1);
    let expected = json!([
        {"name": "failed", "fields": {}, "count": 2},
        {"name": "n", "fields": {"value": 1}, "count": 2},
        {"name": "n", "fields": {"value": 2}, "count": 1},
    ]);
    assert_eq!((&stop["events"], dropped(&stop)), (&expected, 0));
}

#[test]
fn an_event_that_panics_is_dropped() {
    let steps = "sink start sent=1 record-fragile=panic record-fragile";
    let stop = sunk(&host().run(steps)).remove(1);
    assert_eq!((counted(&stop), dropped(&stop)), (1, 1));
}

/// A heartbeat takes the events, as a busy machine might not get a large stop report out in time.
fn reports_after(steps: &str) -> (Vec<Value>, u64) {
    let host = host().env(HEARTBEAT, "1");
    let running = host.spawn(&format!(
        "sink start sent=1 {steps} heap batch=1 update wait"
    ));
    wait_until("a heartbeat after the events", || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        running.stdout().contains(r#""batch_size":1"#)
    });
    let ended = running.finish();
    (sunk(&ended), ended.number("heap"))
}

#[test]
fn a_report_holds_a_thousand_distinct_events() {
    let (reports, _) = reports_after("distinct=5000");
    let most = reports.iter().map(|report| items(&report["events"]).len());
    assert_eq!(most.max(), Some(1000));
    assert_eq!(
        reports.iter().map(|r| counted(r) + dropped(r)).sum::<u64>(),
        5000
    );
}

#[test]
fn a_report_holds_64_kib_of_events() {
    let (reports, _) = reports_after("wide=900");
    let bytes = reports
        .iter()
        .map(|report| report["events"].to_string().len());
    assert!((60 << 10..=64 << 10).contains(&bytes.max().unwrap()));
    assert_eq!(
        reports.iter().map(|r| counted(r) + dropped(r)).sum::<u64>(),
        900
    );
}

/// The combinations that the reports have of one event, and the sum of their counts.
fn kept(reports: &[Value], name: &str) -> (usize, u64) {
    let events = reports.iter().flat_map(|report| items(&report["events"]));
    let counts = events
        .filter(|event| event["name"] == name)
        .map(|event| event["count"].as_u64().unwrap());
    (counts.clone().count(), counts.sum())
}

#[test]
fn one_variant_cannot_crowd_out_another() {
    let late = "record-failed ".repeat(100);
    for flood in ["distinct=1500", "distinct=9000", "wide=900"] {
        let (reports, _) = reports_after(&format!("{flood} {late}"));
        assert_eq!(kept(&reports, "failed").1, 100, "{flood}");
    }
    // Each gets half of the bytes: 43 for a short event, and about 250 for a wide one.
    let (reports, _) = reports_after("distinct=1500 wide=900");
    assert!(kept(&reports, "n").0 >= 500 && kept(&reports, "wide").0 >= 120);
}

#[test]
fn the_rarest_combinations_go_first() {
    let (reports, _) = reports_after(&format!("distinct=5000 {}", "record=999999 ".repeat(3)));
    let events = reports.iter().flat_map(|report| items(&report["events"]));
    let common = events.filter(|event| event["fields"]["value"] == 999_999);
    assert_eq!(
        common
            .map(|event| event["count"].as_u64().unwrap())
            .sum::<u64>(),
        3
    );
}

#[test]
fn a_million_events_of_few_kinds_are_all_counted() {
    let (reports, _) = reports_after("flood=100");
    let mut totals = [0; 100];
    for event in reports.iter().flat_map(|report| items(&report["events"])) {
        let value = event["fields"]["value"].as_u64().unwrap();
        totals[value as usize] += event["count"].as_u64().unwrap();
    }
    assert_eq!(totals, [10_000; 100]);
    assert_eq!(reports.iter().map(dropped).sum::<u64>(), 0);
}

#[test]
fn a_million_distinct_events_add_up_in_bounded_memory() {
    let (reports, heap) = reports_after("flood=1000000");
    assert_eq!(
        reports.iter().map(|r| counted(r) + dropped(r)).sum::<u64>(),
        1_000_000
    );
    // Keeping them all would take over 50 MB.
    assert!(heap < 8 << 20, "{heap} bytes");
}
