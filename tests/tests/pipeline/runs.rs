//! Which runs send and wait, and that each counts once however it ends.

use serde_json::json;
use telemetry_core::__simulation::Response;
use telemetry_core::Outcome;
use telemetry_tests::install::Event;
use telemetry_tests::reporting::listed::column;

use crate::site::*;

#[test]
fn the_days_first_run_is_a_session_and_the_others_leave_with_a_later_one() {
    let site = Site::installed("");
    let waited = Vec::from_iter((0..100).map(|n| site.at(noon(0) + n).run()));
    assert_eq!((waited[0], waited[1..].contains(&true)), (true, false));
    assert_eq!(site.server().requests.len(), 1);
    assert_eq!(timeline(&site.received()), "start@720 stop@720");
    assert!(site.files("ended-").len() < 32, "they are not added up");

    site.at(noon(1)).run();
    let reports = site.received();
    assert_eq!(timeline(&reports), "daily@0 start@720 stop@720");
    assert_eq!(
        reports[0]["runs"],
        json!([{"count": 99, "entry": "serve", "outcome": "ok", "phase": null}])
    );
}

#[test]
fn any_run_is_a_session_once_it_has_lasted_ten_seconds() {
    let site = Site::installed("");
    site.run();
    site.received();
    let mut run = site.start();
    run.run_until(unix(noon(0) + 10));
    assert_eq!(site.received().len(), 0);
    run.run_until(unix(noon(0) + 11));
    assert_eq!(timeline(&site.received()), "start@720");
}

#[test]
fn one_exit_a_day_waits_and_one_more_if_it_fails() {
    let site = Site::installed("");
    let session = |number: i64, outcome| {
        let mut run = site.at(noon(0) + 60 * number).start();
        run.run_until(site.computer.now() + 20);
        end(run, outcome)
    };
    let outcomes = [Outcome::Ok, Outcome::Ok, Outcome::Error, Outcome::Error];
    let waited = Vec::from_iter(
        (0..)
            .zip(outcomes)
            .map(|(number, outcome)| session(number, outcome)),
    );
    assert_eq!(waited, [true, false, true, false]);
    assert!(site.at(noon(1)).run());
    assert_eq!(runs(&site.received()), "error=2 ok=3");
}

#[test]
fn with_a_young_folder_or_none_each_session_waits_and_sets_no_marks() {
    for release in ["", "stateless"] {
        let site = Site::new(release, 1);
        for _ in 0..3 {
            let mut run = site.start();
            run.run_until(site.computer.now() + 20);
            assert!(end(run, Outcome::Ok));
        }
        let reports = site.received();
        assert_eq!(runs(&reports), "ok=3");
        assert!(
            reports
                .iter()
                .all(|report| report.get("marks").or(report.get("first")).is_none())
        );
        assert_eq!(site.files("").is_empty(), release == "stateless");
    }
}

#[test]
fn after_a_failed_try_no_exit_waits_for_an_hour() {
    let site = Site::new("", 1);
    site.server().answer = Response::None;
    assert!(site.at(DAY_S - 600).run());
    site.server().answer = ONLINE;
    // It does not use up the new day's session either.
    assert!(!site.at(DAY_S + 600).run());
    assert!(site.at(DAY_S + 3001).run());
    assert_eq!(runs(&site.received()), "ok=2");
}

#[test]
fn a_tool_whose_first_run_of_each_day_is_offline_is_heard_and_waits_once() {
    let site = Site::installed("");
    for day in 0..3 {
        site.server().answer = Response::None;
        site.at(noon(day)).run();
        site.server().answer = ONLINE;
        let waits = [60, 3700, 7400].map(|second| site.at(noon(day) + second).run());
        assert_eq!(waits, [false, true, false]);
    }
    // The last three are added up, and leave on a later day.
    assert_eq!(runs(&site.received()), "ok=9");
}

#[test]
fn many_large_runs_at_once_push_nothing_out() {
    let site = Site::installed("");
    site.run();
    site.run();
    site.server().answer = Response::None;
    let mut many = Vec::from_iter((0..40).map(|_| site.start()));
    for run in &mut many {
        (0..400).for_each(|n| run.record(&Event::Wide { row: vec![n; 64] }));
        run.run_until(site.computer.now() + 11);
    }
    let bytes: usize = site.computer.files().values().map(String::len).sum();
    assert!(bytes > 2 << 20, "{bytes}");
    site.server().answer = ONLINE;
    for run in many {
        end(run, Outcome::Ok);
        site.upload();
    }
    let reports = site.received();
    assert_eq!(runs(&reports), "ok=42");
    let starts = reports.iter().filter(|report| report["kind"] == "start");
    assert_eq!(starts.count(), 41);
}

#[test]
fn a_killed_run_is_lost_with_its_phase_and_all_but_its_last_minute() {
    let site = Site::installed("");
    let (mut living, mut killed) = (site.start(), site.start());
    living.run_until(unix(noon(0) + 1));
    killed.phase("serve");
    killed.run_until(unix(noon(0) + 100));
    killed.record(&search(3));
    killed.run_until(unix(noon(0) + 161));
    drop(killed);
    // This one is killed before its thread has done anything.
    drop(site.start());

    site.at(noon(1)).run();
    let reports = site.received();
    assert_eq!((&*runs(&reports), hits(&reports)), ("lost=2 ok=1", 3));
    let lost = reports
        .iter()
        .find(|report| report["outcome"] == "lost")
        .unwrap();
    assert_eq!(
        (&lost["phase"], &lost["time"]),
        (&json!("serve"), &json!(unix(noon(0) + 120)))
    );
}

#[test]
fn a_session_on_another_machine_is_not_lost_while_it_shows_life() {
    let site = Site::installed("");
    let mut elsewhere = site.start();
    let mut here = Site::installed("");
    here.computer = site.computer.clone();
    here.computer.name = "b".to_owned();
    for minute in 1..120 {
        elsewhere.run_until(unix(noon(0) + 60 * minute));
        here.upload();
    }
    assert_eq!(runs(&site.received()), "");

    // It is stopped for half an hour, is taken for dead, and then goes on.
    elsewhere.record(&search(2));
    elsewhere.run_until(site.computer.now() + 61);
    here.at(noon(0) + 3 * HOUR_S).upload();
    elsewhere.record(&search(5));
    end(elsewhere, Outcome::Ok);
    let reports = site.received();
    assert_eq!(
        (column(&reports, "outcome"), hits(&reports)),
        (json!(["lost", "ok"]), 7)
    );
    assert!(reports[1]["seq"].as_u64() > reports[0]["seq"].as_u64());
}

#[test]
fn heartbeats_slow_down_to_an_hour_and_none_spans_two_days() {
    let site = Site::installed("");
    let mut run = site.at(20 * HOUR_S).start();
    for minute in 1..=300 {
        run.run_until(unix(20 * HOUR_S + 60 * minute - 30));
        run.record(&search(1));
    }
    end(run, Outcome::Ok);
    let reports = site.received();
    assert_eq!(
        timeline(&reports),
        "start@1200 heartbeat@1210 heartbeat@1230 heartbeat@1270 heartbeat@1330 heartbeat@1390 \
         heartbeat@1439 heartbeat@10 stop@59"
    );
    assert_eq!((hits(&reports[..7]), hits(&reports[7..])), (240, 60));
}

#[test]
fn an_idle_server_sends_one_report_a_day() {
    for site in [Site::installed(""), Site::new("stateless", 1)] {
        site.start().run_until(unix(noon(3)));
        assert_eq!(
            timeline(&site.received()),
            "start@720 heartbeat@10 heartbeat@10 heartbeat@10"
        );
    }
}

#[test]
fn a_disk_that_is_full_for_a_moment_loses_nothing_and_is_tried_again() {
    let site = Site::new("", 1);
    site.computer.fill_disk(true);
    let mut run = site.start();
    run.run_until(unix(noon(0) + 5));
    site.computer.fill_disk(false);
    run.record(&search(1));
    run.run_until(unix(noon(0) + 2 * HOUR_S));
    site.computer.fill_disk(true);
    run.record(&search(2));
    assert!(end(run, Outcome::Ok));
    site.computer.fill_disk(false);
    site.upload();
    let reports = site.received();
    assert_eq!(
        column(&reports, "remembered"),
        json!([false, true, true, false])
    );
    assert_eq!((&*runs(&reports), hits(&reports)), ("ok=1", 3));
    assert_eq!(marks(&reports), "0:day 0:week:new 0:month");
}

#[test]
fn another_processs_opt_out_does_not_silence_a_server_that_is_starting() {
    let site = Site::installed("");
    site.run();
    let mut server = site.start();
    server.run_until(site.computer.now() + 1);
    site.start().opt_out();
    server.run_until(site.computer.now() + 20);
    server.record(&search(3));
    end(server, Outcome::Error);
    site.upload();
    let reports = site.received();
    assert_eq!((&*runs(&reports), hits(&reports)), ("error=1 ok=1", 3));
}

#[test]
fn nothing_that_waited_leaves_after_an_opt_out() {
    let site = Site::installed("");
    site.server().answer = Response::None;
    site.run();
    site.run();
    let mut other = site.start();
    other.record(&search(9));
    other.run_until(site.computer.now() + 100);
    site.start().opt_out();
    site.server().answer = ONLINE;

    // A process that the opt-out does not apply to goes on, without what it had saved.
    other.record(&search(1));
    end(other, Outcome::Error);
    site.upload();
    let reports = site.received();
    assert_eq!((&*runs(&reports), hits(&reports)), ("error=1", 1));
    assert_eq!(marks(&reports), "0:day 0:week:new 0:month");
}
