//! Where reports go, and what follows when one fails.

use std::fs;

use serde_json::json;
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::listed::column;
use telemetry_tests::reporting::server::{Answer, Request, Server};

use crate::{LISTED, each, host, sunk};

/// The requests that had the start report, until one of them has been answered with 204.
fn tries(first: Answer) -> Vec<Request> {
    let server = Server::answering(&[first, Answer::Status(204)]);
    let host = host().to(&server).env(HEARTBEAT, "1");
    host.run_until("start wait", &server, 2);
    let mut requests = server.finish().requests;
    requests.retain(|request| request.body.contains(r#""seq":0"#));
    requests
}

#[test]
fn a_report_is_tried_again_unchanged_at_the_next_heartbeat() {
    let elsewhere = Server::accepting();
    let answers = [
        Answer::Status(503),
        Answer::With(307, format!("location: {}", elsewhere.url())),
        Answer::Raw(""),
        Answer::Raw("no http\r\n\r\n"),
        Answer::Never,
        Answer::Drip,
    ];
    each(&answers, |answer| {
        let tries = tries(answer.clone());
        assert_eq!(tries.len(), 2);
        assert!(tries[1].body.starts_with(&tries[0].body));
    });
    assert_eq!(elsewhere.finish().connections, 0);
}

#[test]
fn retry_after_is_seconds_or_a_date() {
    for pause in ["3600", "Fri, 31 Dec 2100 23:59:59 GMT"] {
        let server = Server::answering(&[Answer::With(429, format!("retry-after: {pause}"))]);
        let host = host().to(&server).env(HEARTBEAT, "1");
        host.run_until("start wait sleep=2500", &server, 1);
        assert!(
            host.run("telemetry=status")
                .stdout
                .contains("The server wants no report")
        );
        assert_eq!(server.finish().requests.len(), 1);
    }
}

#[test]
fn a_sink_gets_reports_singly_and_again_only_if_it_asks() {
    for (fault, seqs) in [
        ("temporary", json!([0, 0, 1])),
        ("permanent", json!([0, 1, 2])),
        ("panic", json!([0, 1, 2])),
    ] {
        let host = host().env(HEARTBEAT, "1");
        let reports = sunk(&host.run(&format!("sink={fault} start sent=2")));
        assert_eq!(column(&reports, "seq"), seqs, "{fault}");
        assert!(reports[1]["config"].is_object());
    }
}

#[test]
fn a_request_says_nothing_but_its_body() {
    let server = Server::answering(&[Answer::With(204, "set-cookie: id=1".into())]);
    // The pause ends the first sending, so that the second is a new one.
    let host = host().to(&server);
    host.run_until("start wait sleep=500", &server, 1);
    let address = server.address;
    let requests = server.finish().requests;
    assert_eq!(requests.len(), 2);
    for request in requests {
        let mut lines: Vec<&str> = request.head.trim_end().lines().collect();
        lines.sort_unstable();
        let expected = [
            "POST /v1/reports HTTP/1.1",
            &format!("content-length: {}", request.body.len()),
            "content-type: application/json",
            &format!("host: {address}"),
            "user-agent: telemetry-core",
        ];
        assert_eq!(lines, expected);
    }
}

#[test]
fn the_users_endpoint_comes_before_the_sink_and_that_before_the_declared_one() {
    let (users, vendors) = (Server::accepting(), Server::accepting());
    let script = format!("declare={} sink start", vendors.url());
    let typed = format!(" {}\r", users.url().replace("http", "HTTP"));
    let ended = host()
        .env(ENDPOINT, typed)
        .run_until(&format!("{script} wait"), &users, 1);
    assert_eq!(ended.stdout, "");
    assert!(
        host()
            .run(&format!("{script} sent=1"))
            .stdout
            .starts_with("sink: {")
    );
    assert_eq!(vendors.finish().connections, 0);
}

#[test]
fn a_file_gets_a_line_for_each_report_and_is_appended_to() {
    let host = host();
    let url = format!("file://{}/new%20folder/usage.jsonl", host.home().display());
    let host = host.env(ENDPOINT, url);
    host.run("start");
    host.run("start");
    let text = fs::read_to_string(host.home().join("new folder/usage.jsonl")).unwrap();
    let reports = LISTED.reports(text.lines());
    assert_eq!(
        column(&reports, "kind"),
        json!(["start", "stop", "start", "stop"])
    );
    assert!(text.ends_with("}\n"));
}
