//! Tallies and snapshots, from `record` to the report that the receiver accepts.

// The tests declare fields and variants only for their manifest.
#![allow(dead_code)]

mod exact;
mod fields;
mod receiving;
mod snapshots;

use serde_json::Value;
use telemetry_core::{App, review};
use telemetry_format::check::Checker;
use telemetry_format::manifest::Manifest;
use telemetry_tests::oracle::{Schema, canonical};

fn checker<E: telemetry_core::Telemetry>(app: &App<bool, E>) -> Checker {
    let folder = review::folder_of(&app.reviewed(&[""]), "".as_ref());
    assert_eq!(folder.faults, [""; 0]);
    Schema::of("manifest").assert_valid(&folder.files[0].1.parse().unwrap());
    let mut checker = Checker::default();
    checker
        .add(Manifest::parse(&folder.files[0].1).unwrap())
        .unwrap();
    checker
}

/// The tallies of a report that has dropped nothing, and that the receiver and the schema accept.
#[track_caller]
fn tallies<E: telemetry_core::Telemetry>(app: &App<bool, E>, report: &str) -> Value {
    assert_eq!(
        checker(app).check(report.as_bytes()).unwrap().json(),
        report
    );
    let mut value: Value = report.parse().unwrap();
    Schema::of("report").assert_valid(&value);
    assert_eq!(
        (&*canonical(&value), &value["events_dropped"]),
        (report, &0.into())
    );
    value["tallies"].take()
}
