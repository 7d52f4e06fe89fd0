//! `inspect` prints what a server would receive, and sends nothing.

use serde_json::Value;
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::wait_until;

use crate::{LISTED, host};

/// The bytes, but for the three values that differ from run to run.
fn steady(body: &str) -> String {
    let report: Value = body.parse().unwrap();
    let blank = |body: String, key| body.replace(&format!("\"{key}\":{}", report[key]), key);
    ["session", "time", "uptime_s"]
        .into_iter()
        .fold(body.to_owned(), blank)
}

fn inspected(host: &Host, script: &str) -> Ended {
    let running = host.spawn(script);
    wait_until("the start report", || running.stderr().ends_with("}\n"));
    running.finish()
}

#[test]
fn it_prints_the_bytes_that_a_server_receives() {
    let script = "entry=serve start wait record=7 record-failed batch=2 update";
    let server = Server::accepting();
    let host = host()
        .to(&server)
        .env(DEPLOYMENT, "ab".repeat(16))
        .env(ROLE, "decode");
    host.run_until(script, &server, 1);
    let ended = inspected(&host.env(MODE, " Inspect "), script);

    let (decision, printed) = ended.stderr.split_once('\n').unwrap();
    assert!(
        decision.ends_with("it would be on: nothing turns it off"),
        "{decision}"
    );
    assert_eq!(LISTED.reports(printed.lines()).len(), 2);
    let received: Vec<String> = server.finish().bodies().map(steady).collect();
    assert_eq!(printed.lines().map(steady).collect::<Vec<_>>(), received);
    assert_eq!(ended.stdout, "");
}

#[test]
fn it_comes_before_every_other_row_and_calls_no_sink() {
    for (host, setup, reason) in [
        (host(), "sink", "Default"),
        (host(), "sink choice=false", "UserChoice"),
        (host().env("DO_NOT_TRACK", "1"), "sink", "OptOutVariable"),
        (host().with_file(OPT_OUT_FILE, ""), "sink", "OptOutFile"),
        (host(), "", "NoDestination"),
        (host().env("RANK", "1"), "sink", "Rank"),
        (host().env("CI", "1"), "sink", "Development"),
    ] {
        let ended = inspected(
            &host.env(MODE, "inspect"),
            &format!("{setup} start status wait"),
        );
        assert!(
            ended
                .stdout
                .starts_with(&format!("status: inspect {reason}")),
            "{ended:?}"
        );
        assert_eq!(ended.stdout.lines().count(), 1);
        assert_eq!(ended.stderr.contains("would be off"), reason != "Default");
        assert_eq!(LISTED.reports(ended.stderr.lines().skip(1)).len(), 2);
    }
}
