//! An install marks each period, value and setup once, and an image or a crash loop is no install.

use serde_json::{Value, json};
use telemetry_core::__simulation::Response;
use telemetry_core::Outcome;
use telemetry_tests::install::{Config, Event};
use telemetry_tests::reporting::listed::column;

use crate::site::*;

const NEW: &str = "0:day 0:week:new 0:month";

/// The marks of one key, in the order of the reports.
fn marks_of(reports: &[Value], section: &str, key: &str) -> Value {
    let of_reports = reports
        .iter()
        .filter_map(|report| report["marks"][section][key].as_array());
    of_reports.flatten().cloned().collect()
}

fn run_with(site: &Site, second: i64, config: &Config) {
    end(site.at(second).start_with(config), Outcome::Ok);
}

#[test]
fn the_marks_and_the_age_follow_the_calendar_and_are_never_set_twice() {
    let site = Site::installed("");
    for (day, expected) in [
        (0, NEW),
        (0, ""),
        (6, "6:day"),
        (8, "8:day 8:week:<4w 8:month"),
        (6, ""),
        (8, ""),
        (26, "26:day 26:week:<4w"),
        (29, "29:day 29:week:<26w"),
        // A clock that was once far ahead does not silence the present.
        (4000, "4000:day 4000:week:older 4000:month"),
        (183, "183:day 183:week:older 183:month"),
    ] {
        site.at(noon(day)).run();
        site.upload();
        assert_eq!(marks(&site.received()), expected, "day {day}");
    }
}

#[test]
fn an_install_that_starts_on_a_sunday_is_new_once() {
    let site = Site::new("", 1);
    site.at(noon(6)).start().run_until(unix(noon(7)));
    let reports = site.received();
    assert_eq!(
        marks(&reports),
        "6:day 6:week:new 6:month 7:day 7:week:<4w 7:month"
    );
    assert!(reports[0].get("marks").is_none());
    // Each week's first report repeats the config, and marks it.
    assert!(
        reports
            .iter()
            .all(|report| report["config"]["eager"] == true)
    );
    assert_eq!(
        marks_of(&reports, "config", "eager"),
        json!([[true, 0, 0], [true, 0, 0]])
    );
}

#[test]
fn each_value_is_marked_once_in_a_week_and_once_for_each_version() {
    let mut site = Site::installed("");
    for (second, backend) in (noon(0)..).zip(["triton", "flashinfer", "triton", "CANARY"]) {
        run_with(&site, second, &config(backend));
    }
    site.release = "patch wider";
    run_with(&site, noon(2), &config("flashinfer"));
    run_with(&site, noon(7), &config("triton"));
    let reports = site.received();
    assert_eq!(
        marks_of(&reports, "config", "backend"),
        json!([["triton", 0, 0], ["flashinfer", 1, 1], [{"excluded": true}, 2, 2], ["flashinfer", null, 0], ["triton", 0, 0]])
    );
    assert_eq!(
        marks_of(&reports, "run", "version"),
        json!([["1.0.0", 0, 0], ["1.0.1", 1, 0], ["1.0.1", 0, 0]])
    );
    let setups = Vec::from_iter(reports.iter().filter_map(|report| report["setup"].as_u64()));
    assert_eq!(setups, [0, 1, 2, 3, 0]);
}

#[test]
fn a_renamed_key_counts_once_in_the_week_of_the_upgrade() {
    #[derive(telemetry_core::Telemetry)]
    struct Earlier {
        /// Whether it runs eagerly.
        #[telemetry]
        enforce_eager: bool,
    }
    let site = Site::installed("");
    let builder = telemetry_core::App::<Earlier>::new("scripted-host", "0.9.0").reporter();
    let config = Earlier {
        enforce_eager: true,
    };
    let mut run = site.computer.start(builder, &config, None, None);
    run.finish(Outcome::Ok);
    run.exit();
    let before = std::mem::take(&mut site.server().stored).concat();
    assert!(
        before.contains(r#""enforce_eager":[[true,0,0]]"#),
        "{before}"
    );

    site.at(noon(1)).run();
    site.at(noon(7)).run();
    assert_eq!(
        marks_of(&site.received(), "config", "eager"),
        json!([[true, null, 0], [true, 0, 0]])
    );
}

#[test]
fn events_tallies_and_outcomes_are_marked() {
    let site = Site::installed("");
    for (second, outcome) in (noon(0)..).zip([Outcome::Ok, Outcome::Error, Outcome::Ok]) {
        let run = site.at(second).start();
        run.record(&search((outcome == Outcome::Ok).into()));
        run.record(&Event::Wide { row: vec![1] });
        end(run, outcome);
    }
    site.upload();
    let reports = site.received();
    for (section, key, expected) in [
        ("run", "outcome", json!([["ok", 0, 0], ["error", 1, 1]])),
        ("events", "wide", json!([[true, 0, 0]])),
        ("events", "search", json!([[true, 0, 0]])),
        ("tallies", "search.filtered", json!([[false, 0, 0]])),
        (
            "tallies",
            "search.succeeded",
            json!([[true, 0, 0], [false, 1, 1]]),
        ),
        ("overridden", "eager", json!([[true, 0, 0]])),
        ("system", "os", json!([["linux", 0, 0]])),
    ] {
        assert_eq!(marks_of(&reports, section, key), expected, "{key}");
    }
    assert_eq!(
        column(&reports, "setup_outcomes"),
        json!([null, ["ok"], ["error"]])
    );
}

#[test]
fn a_refused_report_gives_its_marks_back() {
    for (status, monday) in [(403, NEW), (404, NEW), (422, "")] {
        let site = Site::installed("");
        site.server().answer = Response::Status(status);
        site.run();
        site.server().answer = ONLINE;
        site.at(noon(1)).run();
        let reports = site.received();
        let tuesday = if monday.is_empty() {
            "1:day 1:week:new 1:month"
        } else {
            " 1:day"
        };
        assert_eq!(marks(&reports), format!("{monday}{tuesday}"));
        assert_eq!(marks_of(&reports, "config", "eager"), json!([[true, 0, 0]]));
    }
}

#[test]
fn a_key_is_counted_even_if_the_report_with_its_first_value_was_refused() {
    let site = Site::installed("");
    site.server().answer = Response::None;
    run_with(&site, noon(0), &config("triton"));
    run_with(&site, noon(1), &config("flashinfer"));
    site.server().answer = ONLINE;
    site.server().invalid = Some("triton");
    site.upload();
    run_with(&site, noon(2), &config("flashinfer"));
    assert_eq!(
        marks_of(&site.received(), "config", "backend"),
        json!([["flashinfer", 1, 1], [{"present": true}, 0, 0]])
    );
}

#[test]
fn marks_and_reports_belong_to_an_endpoint() {
    let mut site = Site::installed("");
    site.server().answer = Response::None;
    site.run();
    site.server().answer = ONLINE;
    let declared = std::mem::replace(
        &mut site.computer.endpoint,
        "file:///tmp/usage.jsonl".into(),
    );
    for endpoint in [site.computer.endpoint.clone(), declared] {
        site.computer.endpoint = endpoint;
        site.at(noon(0) + 2 * HOUR_S).run();
        site.upload();
        let reports = site.received();
        assert_eq!(marks(&reports), NEW);
        assert_eq!(
            runs(&reports),
            if site.computer.endpoint.starts_with("file") {
                "ok=1"
            } else {
                "ok=2"
            }
        );
    }
}

#[test]
fn a_folder_from_an_image_is_only_as_old_as_its_container() {
    let mut image = Site::new("", 0);
    image.computer.container = Some("build".to_owned());
    image.at(noon(-8)).run();
    for number in 1..=40 {
        let mut site = Site::new("", number);
        for (name, text) in image.computer.files() {
            site.computer.write_file(&name, &text);
        }
        site.computer.container = Some(number.to_string());
        site.computer.is_survey = number % 2 == 0;
        site.run();
        let reports = site.received();
        assert_eq!(
            (reports.len() as u64, &*marks(&reports)),
            (number % 2 * 2, "")
        );
        // One that lasts is an install.
        site.computer.is_survey = false;
        site.at(noon(1)).run();
        assert_eq!(marks(&site.received()), "1:day 1:week:new 1:month");
    }
}

#[test]
fn a_damaged_folder_never_counts_a_period_again() {
    for (file, damage) in ["state.json", "spent-"]
        .into_iter()
        .flat_map(|file| ["", "{\"state_version\":2", "[]"].map(|damage| (file, damage)))
    {
        let site = Site::installed("");
        site.run();
        site.computer.write_file(&site.files(file)[0], damage);
        for second in [noon(0) + 1, noon(0) + 2 * HOUR_S, noon(1)] {
            site.at(second).run();
            site.upload();
        }
        let reports = site.received();
        assert_eq!(marks(&reports), format!("{NEW} 1:day"), "{file} {damage}");
        assert_eq!(marks_of(&reports, "config", "eager"), json!([[true, 0, 0]]));
    }
}

mod numbers {
    use telemetry_core::{App, Outcome, Telemetry};

    use super::*;

    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Numbers {
        size: u32,
        verbose: bool,
        levels: Vec<bool>,
    }

    #[test]
    fn numbers_and_setups_stop_at_their_caps_and_no_run_or_new_value_is_lost() {
        const APP: App<Numbers> = App::new("numbers", "1.0.0").daily(&["telemetry", "upload"]);
        let site = Site::new("", 1);
        for size in 0..100 {
            let config = Numbers {
                size,
                verbose: size == 77,
                levels: [true, false, true][..size.min(3) as usize].to_vec(),
            };
            let mut run = site.at(noon(0) + i64::from(size)).computer.start(
                APP.reporter(),
                &config,
                None,
                None,
            );
            run.finish(Outcome::Ok);
            run.exit();
        }
        site.at(noon(1)).computer.upload(&APP);
        let reports = Vec::from_iter(
            site.server()
                .stored
                .iter()
                .map(|line| line.parse::<Value>().unwrap()),
        );
        assert_eq!((reports.len(), &*runs(&reports)), (34, "ok=100"));
        let sizes = Vec::from_iter(
            reports
                .iter()
                .filter_map(|report| report["config"]["size"].as_u64()),
        );
        assert!(sizes.len() == 33 && sizes.contains(&77), "{sizes:?}");
        assert_eq!(
            reports
                .iter()
                .filter(|report| report["setup"].is_u64())
                .count(),
            16
        );
        let count = |key| marks_of(&reports, "config", key).as_array().unwrap().len();
        assert_eq!(["size", "verbose", "levels"].map(count), [16, 2, 3]);
    }
}
