//! What a report holds.

use std::time::SystemTime;

use serde_json::json;
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::listed::column;
use telemetry_tests::reporting::server::Server;

use crate::{LISTED, host, sunk};

#[test]
fn a_run_is_a_start_heartbeats_and_a_stop() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let (server, before) = (Server::accepting(), now());
    let host = host().to(&server).env(HEARTBEAT, " 1 ");
    let mut running = host.spawn("entry=serve start wait record=1 wait record=1 wait");
    for reports in 1..=3 {
        server.wait_for(reports);
        running.proceed();
    }
    running.finish();
    let reports = LISTED.reports(server.finish().bodies());

    let start = &reports[0];
    let config = json!({"api_key": true, "batch_size": 8, "fragile": false, "parser": "other"});
    assert_eq!(start["config"], config);
    assert_eq!(start["meta"]["excluded_keys"], json!(["backend"]));
    assert_eq!(start["features"], json!({"batch": 8}));
    assert_eq!(start["system"]["os"], "linux");
    assert!(start["system"]["cpus"].is_string() && start["system"]["memory_gib"].is_string());
    for (seq, report) in reports.iter().enumerate() {
        let kind = match seq {
            0 => "start",
            _ if seq == reports.len() - 1 => "stop",
            _ => "heartbeat",
        };
        assert_eq!(
            (&report["kind"], &report["seq"]),
            (&json!(kind), &json!(seq))
        );
        assert_eq!(
            (&report["version"], &report["entry"]),
            (&json!("1.2.3"), &json!("serve"))
        );
        assert_eq!(report["session"], start["session"]);
        assert_eq!(report.get("config").is_some(), seq == 0);
        assert!((before - 59..=now()).contains(&report["time"].as_u64().unwrap()));
    }
    assert!(reports[2]["uptime_s"].as_u64().unwrap() >= 2);
}

#[test]
fn no_id_outlives_a_run() {
    let host = host().env(ENDPOINT, "file:///dev/stdout");
    let [one, other] = [(); 2].map(|()| LISTED.reports(host.run("start").stdout.lines()).remove(0));
    assert_ne!(one["session"], other["session"]);
    assert_ne!(one["deployment"], other["deployment"]);
    assert_ne!(one["session"], one["deployment"]);
}

#[test]
fn an_update_is_sent_only_if_what_is_reported_changed() {
    let last = |steps| sunk(&host().run(&format!("sink start sent=1 {steps}"))).remove(1);
    let changed = last("batch=4 update batch=16 update");
    assert_eq!(changed["config"]["batch_size"], 16);
    assert_eq!(changed["features"], json!({"batch": 16}));
    for steps in [
        "update",
        "model=/other update",
        "batch=4 update batch=8 update",
        "batch=4",
    ] {
        assert_eq!(last(steps).get("config"), None, "{steps}");
    }
}

#[test]
fn a_heartbeat_that_is_no_positive_number_is_ignored() {
    for value in ["0", "-1", "0.01", "soon"] {
        let host = host().env(HEARTBEAT, value);
        let reports = sunk(&host.run("sink start sent=1 sleep=50"));
        assert_eq!(column(&reports, "kind"), json!(["start", "stop"]));
        assert!(
            host.run("sink telemetry=status")
                .stdout
                .contains("after 10 minutes")
        );
    }
    let endless = host().env(HEARTBEAT, u64::MAX.to_string());
    assert_eq!(sunk(&endless.run("sink start sent=1 sleep=50")).len(), 2);
}

#[test]
fn the_check_against_the_manifest_can_fail() {
    let report = sunk(&host().run("sink start sent=1")).remove(0);
    for (part, forged) in [
        ("config", json!({"model_path": true})),
        ("config", json!({"parser": "mine"})),
        ("config", json!({"batch_size": "8"})),
        ("system", json!({"os": null})),
        ("features", json!({"batch": 9})),
        ("role", json!("mine")),
        (
            "events",
            json!([{"name": "private", "fields": {}, "count": 1}]),
        ),
        (
            "events",
            json!([{"name": "failed", "fields": {"reason": 1}, "count": 1}]),
        ),
    ] {
        let mut report = report.clone();
        report[part] = forged;
        assert!(LISTED.unlisted(&report).contains(&part), "{report}");
    }
}
