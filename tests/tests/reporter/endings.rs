//! How a session ends, as its stop report says.

use serde_json::{Value, json};
use telemetry_core::review::folder_of;
use telemetry_format::json::digest;
use telemetry_tests::reporting::app::{CANARY, ENDING};
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::listed::{Listed, column};

use crate::host;

/// The exit code, and what the sink got.
fn run(script: &str) -> (i32, Vec<Value>, Ended) {
    let ended = host().spawn(&format!("hook outcomes sink {script}")).end();
    assert!(!ended.stdout.contains(CANARY) && !ended.stderr.contains(CANARY));
    let listed = Listed(folder_of(&ENDING, "".as_ref()).files[0].1.parse().unwrap());
    let reports = listed.reports(
        ended
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("sink: ")),
    );
    (ended.status.code().unwrap(), reports, ended)
}

#[test]
fn the_stop_report_has_the_outcome_the_phase_and_the_panics() {
    for (script, code, expected, hook_runs) in [
        (
            "phase=load phase=serve finish=0",
            0,
            json!(["ok", "serve", 0]),
            0,
        ),
        (
            "phase=load finish=failed exit=3",
            3,
            json!(["error", "load", 0]),
            0,
        ),
        ("finish=0 exit-now=4", 4, json!(["ok", null, 0]), 0),
        (
            "phase=serve terminate phase=load finish=failed",
            0,
            json!(["terminated", "serve", 0]),
            0,
        ),
        ("phase=load phase=CANARY", 0, json!(["unknown", null, 0]), 0),
        ("phase=serve panic", 101, json!(["panic", "serve", 1]), 1),
        (
            "thread-panic thread-panic finish=0",
            0,
            json!(["ok", null, 2]),
            2,
        ),
        (
            "record-fragile=panic finish=0",
            0,
            json!(["ok", null, 0]),
            1,
        ),
    ] {
        let (found, reports, ended) = run(&format!("start sent=1 {script}"));
        assert_eq!(
            (found, column(&reports, "kind")),
            (code, json!(["start", "stop"])),
            "{script}"
        );
        assert_eq!(
            json!(["outcome", "phase", "panics"].map(|key| &reports[1][key])),
            expected,
            "{script}"
        );
        assert_eq!(
            ended.stdout.matches("hook: ran").count(),
            hook_runs,
            "{script}"
        );
    }
}

#[test]
fn a_panic_is_named_by_its_line_and_by_no_path() {
    let (_, reports, ended) = run("start sent=1 thread-panic thread-panic finish=0");
    let source = include_str!("../../src/bin/reporter-host/script.rs");
    let mut lines = (1..).zip(source.lines());
    let (line, text) = lines
        .find(|(_, text)| text.contains("thread-panic"))
        .unwrap();
    let column = text.find("panic!").unwrap() + 1;
    let site = format!("{}:{line}:{column}", &digest("script.rs")[..3]);
    assert_eq!(
        reports[1]["panic_sites"],
        json!([{"site": site, "count": 2, "runs": 1}])
    );
    assert!(!ended.stdout.contains("script.rs") && !ended.stdout.contains("src"));
}

#[test]
fn a_failure_before_the_config_is_read_is_one_stop_report() {
    let (_, reports, _) = run("choice=true start-bare phase=load finish=failed");
    assert_eq!(
        json!(["kind", "outcome", "phase"].map(|key| column(&reports, key))),
        json!([["stop"], ["error"], ["load"]])
    );
    assert!(reports[0].get("config").is_none());
}

#[test]
fn nothing_leaves_before_the_config_so_an_opt_out_is_in_time() {
    let (_, reports, ended) = run("start-bare record=1 sleep=200 opt-out update finish=0");
    assert_eq!((reports.len(), &*ended.stderr), (0, ""));
    let (_, reports, _) = run("start-bare batch=3 update sent=1");
    assert_eq!(reports[0]["config"]["batch_size"], 3);
}

#[test]
fn before_report_never_runs_when_off_and_its_panic_is_not_the_hosts() {
    let (_, reports, ended) = run("before-report start sent=1");
    assert_eq!(
        (&reports[1]["panics"], ended.said("hook")),
        (&json!(0), "ran")
    );
    for script in ["choice=false start", "start sent=1 opt-out sleep=50"] {
        assert!(
            !run(&format!("before-report {script}"))
                .2
                .stdout
                .contains("hook")
        );
    }
}
