//! Roles, entries and the id that a launcher shares with its children.

use serde_json::{Value, json};
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::listed::column;
use telemetry_tests::reporting::server::Server;

use crate::{LISTED, host, sunk};

const ID: &str = "0123456789abcdef0123456789abcdef";

fn start_report(host: Host, setup: &str) -> Value {
    sunk(&host.run(&format!("sink {setup} start sent=1"))).remove(0)
}

#[test]
fn children_report_under_the_launchers_deployment() {
    // With a file as the endpoint, every run is a session.
    let host = host().envs(&[(ENDPOINT, "file://usage.jsonl"), (ROLE, "prefill")]);
    let text = || std::fs::read_to_string(host.home().join("usage.jsonl")).unwrap_or_default();
    let running = host.spawn("start wait child=decode child=CANARY");
    telemetry_tests::reporting::wait_until("the launcher's report", || !text().is_empty());
    running.finish();
    let mut reports = LISTED.reports(text().lines());
    reports.retain(|report| report["kind"] == "start");
    assert_eq!(column(&reports, "role"), json!(["prefill", "decode", null]));
    assert_eq!(
        column(&reports, "deployment"),
        json!(vec![&reports[0]["deployment"]; 3])
    );
    assert_ne!(reports[0]["session"], reports[1]["session"]);
}

#[test]
fn a_deployment_is_hex_or_a_uuid() {
    for typed in [
        ID,
        &ID.to_uppercase(),
        " 01234567-89AB-cdef-0123-456789abcdef ",
    ] {
        assert_eq!(
            start_report(host().env(DEPLOYMENT, typed), "")["deployment"],
            ID
        );
    }
    for typed in [
        "CANARY",
        &ID[1..],
        &format!("{ID}0"),
        &format!("-{ID}"),
        &ID.replace('f', "g"),
    ] {
        let report = start_report(host().env(DEPLOYMENT, typed), "");
        assert!(!report.to_string().contains(&ID[1..15]), "{typed}");
    }
}

#[test]
fn a_role_or_entry_is_a_declared_name_or_null() {
    let report = start_report(host().env(ROLE, " Decode "), "entry=SERVE");
    assert_eq!(
        (&report["role"], &report["entry"]),
        (&json!("decode"), &json!("serve"))
    );
    let report = start_report(host().env(ROLE, "decode CANARY"), "entry=CANARY");
    assert!(report["role"].is_null() && report["entry"].is_null());
}

#[test]
fn every_opt_out_is_passed_on() {
    for (host, setup) in [
        (host(), "choice=false"),
        (host().env("DO_NOT_TRACK", "1"), ""),
        (host().env(MODE, "off"), ""),
        (host().env(MODE, "what"), ""),
        (host().with_file(OPT_OUT_FILE, ""), ""),
    ] {
        let server = Server::accepting();
        let ended = host
            .to(&server)
            .run(&format!("{setup} start child-env=decode child=decode"));
        assert!(
            ended
                .said("child-env")
                .ends_with(&format!(" {NO_USAGE_STATS}=1"))
        );
        assert!(ended.said("status").starts_with("off OptOutVariable"));
        assert_eq!(server.finish().connections, 0);
    }
}

#[test]
fn on_is_never_passed_on_and_neither_is_what_is_no_opt_out() {
    let plain = format!("{DEPLOYMENT}={ID} {ROLE}=decode");
    for (variable, expected) in [
        ((MODE, "on"), plain.clone()),
        (("RANK", "1"), plain.clone()),
        (("CI", "1"), plain.clone()),
        ((MODE, "inspect"), format!("{plain} {MODE}=inspect")),
    ] {
        let host = host().envs(&[variable, (DEPLOYMENT, ID)]);
        assert_eq!(
            host.run("sink start child-env=decode").said("child-env"),
            expected
        );
    }
}
