//! A daily tool's runs are added up, and its uploader sends them.

use serde_json::{Value, json};
use telemetry_core::__simulation::Response;
use telemetry_core::Outcome;
use telemetry_tests::install::{Event, release};
use telemetry_tests::reporting::listed::{column, items};

use crate::site::*;

#[test]
fn a_days_runs_with_one_setup_are_one_report_of_exact_totals() {
    let site = Site::new("daily", 1);
    for n in 0..40 {
        let builder = release("daily")
            .reporter()
            .entry(["serve", "check"][n as usize % 2]);
        let builder =
            builder.before_report(move |handle| handle.record(&Event::Index { documents: n }));
        let run =
            site.at(noon(0) + n as i64)
                .computer
                .start(builder, &config("triton"), None, None);
        run.record(&search(n));
        run.record(&Event::Wide { row: vec![1] });
        assert!(!end(
            run,
            if n % 10 == 0 {
                Outcome::Error
            } else {
                Outcome::Ok
            }
        ));
    }
    assert_eq!(site.server().requests.len(), 0);

    // A tool that runs once a month is heard at its next run.
    assert!(!site.at(noon(30)).run());
    let reports = site.received();
    assert_eq!(marks(&reports), "0:day 0:week:new 0:month");
    let serve = reports
        .iter()
        .find(|report| report["entry"] == "serve")
        .unwrap();
    assert_eq!(
        (reports.len(), &*runs(std::slice::from_ref(serve))),
        (2, "error=4 ok=16")
    );
    assert_eq!(
        (&serve["events"][0]["count"], &serve["system"]["os"]),
        (&json!(20), &json!("linux"))
    );
    let [index, search] = [0, 1].map(|position| &serve["tallies"][position]["fields"]);
    assert_eq!(index["documents.sum"], 38);
    assert_eq!(
        json!(["hits.sum", "hits.max", "latency.sum", "succeeded"].map(|key| &search[key])),
        json!([380, 38, 95, [[false, 1], [true, 19]]])
    );
    let timed = items(&search["latency"])
        .iter()
        .filter_map(|pair: &Value| pair[1].as_u64());
    assert_eq!(timed.sum::<u64>(), 20);
}

#[test]
fn someone_who_uses_it_on_one_day_only_is_counted_after_an_hour() {
    let site = Site::new("daily", 1);
    for (minute, sent, marked) in [
        (0, "", ""),
        (15, "", ""),
        (59, "", ""),
        (200, "ok=4", "0:day 0:week:new 0:month"),
        (300, "", ""),
        (1440, "ok=1", ""),
        (1700, "", ""),
    ] {
        assert!(!site.at(noon(0) + 60 * minute).run());
        let reports = site.received();
        assert_eq!(
            (&*runs(&reports), &*marks(&reports)),
            (sent, marked),
            "{minute}"
        );
    }
}

#[test]
fn a_run_outlasts_another_release_and_starts_no_further_uploader() {
    let mut site = Site::installed("daily");
    let long = site.start();
    site.release = "daily patch wider";
    (1..4).for_each(|second| _ = site.at(noon(1) + second).run());
    assert_eq!(site.server().requests.len(), 0);
    end(long, Outcome::Error);
    (1..4).for_each(|second| _ = site.at(noon(2) + second).run());
    assert_eq!(site.server().requests.len(), 1);
    let reports = site.received();
    assert_eq!(
        (column(&reports, "version"), &*runs(&reports)),
        (json!(["1.0.1", "1.0.0"]), "error=1 ok=3")
    );
}

#[test]
fn a_failed_upload_is_not_tried_again_within_the_hour() {
    let site = Site::installed("daily");
    site.run();
    site.server().answer = Response::None;
    site.at(noon(1)).run();
    site.server().answer = ONLINE;
    site.at(noon(1) + 3500).run();
    assert_eq!(site.server().requests.len(), 1);
    assert!(!site.at(noon(1) + 3700).run());
    assert_eq!(runs(&site.received()), "ok=1");
}

#[test]
fn where_no_uploader_can_start_the_days_first_run_sends() {
    let mut site = Site::installed("daily");
    site.computer.can_upload = false;
    let waited = [0, 0, 1, 1, 2].map(|day| site.at(noon(day)).run());
    assert_eq!(waited, [false, false, true, false, true]);
    assert_eq!(runs(&site.received()), "ok=4");
}

#[test]
fn after_an_upload_that_never_finished_a_run_sends() {
    let site = Site::installed("daily");
    site.run();
    // The sign of the upload is made, and the process is killed before it starts the uploader.
    let is_cut_short = |operations| {
        let run = site.at(noon(1)).start();
        run.kill_after(operations);
        end(run, Outcome::Ok);
        !site.files("upload-").is_empty()
    };
    assert!((0..10).any(is_cut_short));
    assert!(!site.at(noon(1) + 5).run());
    assert_eq!(site.server().requests.len(), 0);
    assert!(site.at(noon(1) + 100).run());
    assert_eq!(runs(&site.received()), "ok=1");
}
