//! A report stays until it is delivered, is refused as invalid, or is 100 days old.

use serde_json::{Value, json};
use telemetry_core::__simulation::Response;
use telemetry_core::Outcome;
use telemetry_tests::install::Event;
use telemetry_tests::reporting::listed::{column, items};

use crate::site::*;

fn request_times(site: &Site) -> Vec<i64> {
    site.server()
        .requests
        .iter()
        .map(|(time, _)| *time - noon(0))
        .collect()
}

#[test]
fn only_a_verdict_on_the_body_is_final() {
    for status in [302, 400, 401, 403, 404, 408, 413, 415, 422, 429, 500, 503] {
        let site = Site::installed("");
        site.server().answer = Response::Status(status);
        site.run();
        site.server().answer = ONLINE;
        site.upload();
        let is_final = [400, 413, 415, 422].contains(&status);
        assert_eq!(
            site.received().len(),
            if is_final { 0 } else { 2 },
            "{status}"
        );
    }
}

#[test]
fn an_offline_host_catches_up_with_unchanged_reports_for_100_days() {
    for (day, arrives) in [(30, true), (100, true), (101, false)] {
        let mut site = Site::installed("");
        site.server().answer = Response::None;
        site.run();
        let tried = site.server().requests[0].1.clone();
        site.server().answer = ONLINE;
        site.release = "wider patch";
        site.at(noon(day)).run();
        assert_eq!(site.server().stored.join("\n").starts_with(&tried), arrives);
        assert_eq!(marks(&site.received()).matches("new").count(), 1);
    }
}

#[test]
fn many_reports_share_a_request_and_the_first_request_is_small() {
    let site = Site::installed("");
    site.server().answer = Response::None;
    (0..60).for_each(|day| _ = site.at(noon(day)).run());
    site.received();
    site.server().answer = ONLINE;
    site.at(noon(60)).run();
    let sizes = Vec::from_iter(
        site.server()
            .requests
            .iter()
            .map(|(_, body)| body.len() >> 10),
    );
    assert!(
        sizes.len() <= 4 && (10..14).contains(&sizes[0]) && sizes[1] > 20,
        "{sizes:?}"
    );
    assert_eq!(runs(&site.received()), "ok=61");
    assert_eq!(site.files("sent-").len(), 20);
}

#[test]
fn one_invalid_report_takes_no_other_with_it() {
    let site = Site::installed("");
    site.server().answer = Response::None;
    for (day, outcome) in (0..).zip([Outcome::Ok, Outcome::Error, Outcome::Ok]) {
        end(site.at(noon(day)).start(), outcome);
    }
    site.server().answer = ONLINE;
    site.server().invalid = Some("\"error\"");
    assert!(!site.upload());
    assert_eq!(site.server().refused.len(), 1);
    assert_eq!(site.received().len(), 5);
}

#[test]
fn a_refused_reports_events_count_as_dropped_and_its_config_is_sent_again() {
    let site = Site::new("stateless", 1);
    let mut run = site.start();
    site.server().invalid = Some("\"seq\":1");
    run.run_until(unix(noon(0) + 5));
    (0..7).for_each(|_| run.record(&search(1)));
    run.run_until(unix(noon(0) + HOUR_S));
    end(run, Outcome::Ok);
    let reports = site.received();
    assert_eq!(column(&reports, "events_dropped"), json!([0, 7, 0]));
    assert!(reports[1]["config"].is_object() && reports[2].get("config").is_none());
}

fn dropped(reports: &[Value]) -> u64 {
    let counts = reports.iter().map(|report| &report["events_dropped"]);
    counts.filter_map(Value::as_u64).sum()
}

#[test]
fn the_events_of_what_is_too_old_or_is_refused_later_count_as_dropped_once() {
    for release in ["", "daily"] {
        for (day, invalid) in [(101, None), (1, Some("\"error\""))] {
            let site = Site::installed(release);
            site.server().answer = Response::None;
            for _ in 0..2 {
                let run = site.start();
                (0..7).for_each(|_| run.record(&search(1)));
                end(run, Outcome::Error);
            }
            site.server().answer = ONLINE;
            site.server().invalid = invalid;
            (day..day + 4).for_each(|day| _ = site.at(noon(day)).run());
            let reports = site.received();
            assert_eq!(
                (hits(&reports), dropped(&reports)),
                (0, 14),
                "{release} {day}"
            );
        }
    }
}

#[test]
fn while_nothing_can_be_delivered_a_days_heartbeats_are_merged() {
    for site in [Site::installed(""), Site::new("stateless", 1)] {
        site.server().answer = Response::Status(503);
        let mut run = site.start();
        for hour in 1..=48 {
            run.run_until(unix(noon(0) + hour * HOUR_S - 1));
            run.record(&search(1));
        }
        site.server().answer = ONLINE;
        run.run_until(unix(noon(2) + HOUR_S));
        let reports = site.received();
        assert_eq!(
            timeline(&reports),
            "start@720 heartbeat@1439 heartbeat@1439 heartbeat@730"
        );
        assert_eq!(hits(&reports), 48);
    }
}

#[test]
fn retry_after_is_honoured_by_every_run() {
    let site = Site::installed("");
    site.server().answer = Response::RetryAfter(429, 12 * 3600);
    let mut run = site.start();
    run.run_until(unix(noon(0) + 5 * HOUR_S));
    let mut other = site.start();
    other.run_until(site.computer.now() + 20);
    assert!(!end(other, Outcome::Error));
    site.server().answer = ONLINE;
    run.run_until(unix(DAY_S + 1));
    assert_eq!(request_times(&site), [0, 12 * HOUR_S]);
    assert_eq!(runs(&site.received()), "error=1");
}

#[test]
fn a_410_stops_the_sending_for_30_days() {
    let site = Site::installed("");
    site.server().answer = Response::Status(410);
    (0..=31).for_each(|day| _ = site.at(noon(day)).run());
    assert_eq!(request_times(&site), [0, 30 * DAY_S]);
}

#[test]
fn what_is_read_back_is_checked_before_it_is_sent() {
    for (from, to) in [
        ("\"triton\"", "\"CANARY\""),
        ("[\"triton\",0", "[\"CANARY\",0"),
        ("{\"age\"", "{\"aa\":\"CANARY\",\"age\""),
        ("\"week\"", " \"week\""),
        ("\"version\":\"1.0.0\"", "\"version\":\"1.0.0-CANARY\""),
    ] {
        let site = Site::installed("");
        site.server().answer = Response::None;
        site.run();
        site.server().answer = ONLINE;
        let name = &site.files("marked-")[0];
        let text = &site.computer.files()[name];
        assert!(text.contains(from), "{from}");
        site.computer.write_file(name, &text.replacen(from, to, 1));
        site.upload();
        assert_eq!(timeline(&site.received()), "stop@720", "{to}");
    }
}

#[test]
fn a_host_that_is_offline_for_good_stays_under_2_mib_and_keeps_its_marks() {
    let site = Site::installed("");
    site.server().answer = Response::None;
    let mut most = 0;
    for number in 0..40 {
        let mut run = site.at(number * HOUR_S).start();
        (0..400).for_each(|n| run.record(&Event::Wide { row: vec![n; 64] }));
        run.run_until(site.computer.now() + 11);
        end(run, Outcome::Ok);
        site.server().requests.clear();
        most = most.max(site.computer.files().values().map(String::len).sum());
    }
    assert!((1 << 20..2 << 20).contains(&most), "{most}");
    site.server().answer = ONLINE;
    site.upload();
    site.at(noon(1) + 9 * HOUR_S).run();
    site.upload();
    let reports = site.received();
    assert_eq!(marks(&reports), "0:day 0:week:new 0:month 1:day");
    let events = reports.iter().flat_map(|report| items(&report["events"]));
    let arrived: u64 = events.filter_map(|event| event["count"].as_u64()).sum();
    assert_eq!(arrived + dropped(&reports), 40 * 400);
}
