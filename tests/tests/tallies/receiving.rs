//! A tally has no room for anything that the manifest does not declare.

use serde_json::{Value, json};
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry};

#[derive(Telemetry)]
#[telemetry(all)]
enum Event {
    Plain,
    #[telemetry(tally)]
    Search {
        #[telemetry(by)]
        cached: bool,
        name: bool,
        #[telemetry(histogram, sum, max)]
        hits: u8,
    },
}

const APP: App<bool, Event> = App::new("acme", "1.0.0").phases(&["load"]).count_panics();

#[test]
fn nor_have_the_outcome_and_the_phase() {
    let reporter = TestReporter::start(&APP, &true);
    for _ in 0..2 {
        reporter.record(&Event::Search {
            cached: true,
            name: true,
            hits: 4,
        });
    }
    reporter.record(&Event::Plain);
    let (checker, stop) = (crate::checker(&APP), reporter.stop().remove(1));
    checker.check(stop.as_bytes()).unwrap();
    for (place, value) in [
        ("/tallies/0/name", json!("Plain")),
        ("/tallies/0/count", json!(1)),
        ("/tallies/0/by", json!({"name": true})),
        ("/tallies/0/by/cached", json!("CANARY")),
        ("/tallies/0/fields", json!({"cached": []})),
        ("/tallies/0/fields", json!({"CANARY": []})),
        ("/tallies/0/fields/name", json!([["CANARY", 1]])),
        ("/tallies/0/fields/name", json!([[true, 0]])),
        ("/tallies/0/fields/name", json!([[true, 1, 1]])),
        ("/tallies/0/fields/hits", json!([[257, 1]])),
        ("/tallies/0/fields/hits", json!([[9, 1], [8, 1]])),
        ("/tallies/0/fields/hits.max", json!(256)),
        ("/tallies/0/fields/hits.sum", json!(-1)),
        ("/tallies/0/fields/hits.sum", json!("CANARY")),
        ("/events/0/name", json!("Search")),
        ("/outcome", json!("CANARY")),
        ("/outcome", Value::Null),
        ("/phase", json!("CANARY")),
        ("/panics", json!(-1)),
        ("/kind", json!("heartbeat")),
        ("/kind", json!("daily")),
    ] {
        let mut copy: Value = stop.parse().unwrap();
        *copy.pointer_mut(place).unwrap() = value;
        let fault = checker.check(copy.to_string().as_bytes()).expect_err(place);
        assert!(!fault.to_string().contains("CANARY"), "{fault}");
    }
}
