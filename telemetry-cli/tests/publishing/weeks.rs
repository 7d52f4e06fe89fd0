//! Which weeks are drawn and when, and that none is drawn twice.

use std::fs::{self, File};
use std::process::Stdio;
use std::thread;

use serde_json::{Value, json};
use telemetry_core::App;

use crate::fleet::*;
use crate::place::{Place, start};

fn names(place: &Place) -> String {
    Vec::from_iter(place.files().into_keys()).join(" ")
}

#[test]
fn a_week_is_drawn_seven_days_after_its_end() {
    let place = Place::with("");
    let said = place.publish(&start(1));
    assert!(
        said.starts_with("Drew 2026-W10.\n2026-W11 is due on 2026-03-23.\nOpen site"),
        "{said}"
    );
    assert!(
        place
            .publish("--today 2026-03-22")
            .starts_with("2026-W11 is due")
    );
    assert_eq!(names(&place), "2026-W10");
    assert!(
        place
            .publish("--today 2026-03-30")
            .starts_with("Drew 2026-W11 to 2026-W12.\n")
    );
    assert_eq!(names(&place), "2026-W10 2026-W11 2026-W12");
}

#[test]
fn a_daily_apps_week_waits_21_days_for_the_users_who_next_run_it_later() {
    let place = Place::with("");
    place.add_manifest("acme", &APP.daily(&["telemetry", "upload"]));
    let said = place.publish("--start --since 2026-03-02 --today 2026-04-05");
    assert!(
        said.starts_with("Drew 2026-W10.\n2026-W11 is due on 2026-04-06."),
        "{said}"
    );
    place.publish("--today 2026-04-06");
    assert_eq!(names(&place), "2026-W10 2026-W11");
}

#[test]
fn a_week_waits_up_to_30_days_while_a_report_of_it_waits_for_its_manifest() {
    let place = Place::with("");
    let waiting = json!({"manifest_digest": "0".repeat(64), "time": MONDAY + 2 * WEEK - 60});
    place.write("reports/.waiting/2026-03-16.jsonl", &lines(&[waiting]));
    let said = place.publish("--start --since 2026-03-02 --today 2026-04-14");
    assert!(
        said.contains("2026-W11 waits for a manifest that is missing, until 2026-04-15"),
        "{said}"
    );
    assert_eq!(names(&place), "2026-W10");
    assert!(
        place
            .publish("--today 2026-04-15")
            .starts_with("Drew 2026-W11 to 2026-W14.")
    );
}

#[test]
fn the_weeks_of_a_new_site_do_not_depend_on_the_reports() {
    let early = copies(&marked(APP, &config("flash")), 1, 0);
    for reports in ["", &early] {
        let said = Place::with(reports).publish("--start --today 2027-01-18 --key version");
        assert!(said.starts_with("Drew 2026-W03 to 2027-W01.\n"), "{said}");
    }
    let said = Place::with("").refuse("--start --since 2026-03-09 --today 2026-03-22");
    assert!(said.contains("name 2026-03-02 or an earlier day"), "{said}");
}

#[test]
fn a_second_run_changes_no_published_week() {
    let report = marked(APP, &config("triton"));
    let place = Place::with(&copies(&report, 3, 0));
    place.draw(3, "");
    fs::remove_file(place.path("site/weeks/2026-W11.json")).unwrap();
    let before = place.files();
    place.write("reports/late.jsonl", &copies(&report, 500, 0));
    place.add_manifest(
        "next",
        &App::<Config>::new("acme", "2.0.0").roles(&["worker"]),
    );
    for options in [
        &start(3),
        "--today 2026-03-16",
        "--today 2026-03-30 --start --since 2025-01-01 --key gpus --epsilon 2",
    ] {
        place.publish(options);
        assert_eq!(place.files(), before, "{options}");
    }
    place.publish("--today 2026-04-06 --key eager --epsilon 0.5");
    let mut after = place.files();
    assert!(
        after
            .remove("2026-W13")
            .unwrap()
            .contains(r#""epsilon": 0.5"#)
    );
    assert_eq!(after, before);
}

#[test]
fn a_folder_that_lost_its_weeks_needs_start() {
    let place = Place::with("");
    assert!(place.refuse("").contains("add --start"));
    assert!(!place.path("site").exists());
    place.draw(1, "");
    fs::remove_file(place.path("site/weeks/2026-W10.json")).unwrap();
    assert!(place.refuse("").contains("add --start"));
    assert_eq!(names(&place), "");
}

#[test]
fn a_folder_that_lost_its_newest_weeks_does_not_draw_them_again() {
    let place = Place::with("");
    place.draw(2, "");
    for (lost, left) in [("2026-W11", "2026-W10"), ("2026-W10", "")] {
        fs::remove_file(place.path(&format!("site/weeks/{lost}.json"))).unwrap();
        let said = place.refuse(&start(2));
        assert!(said.contains("2026-W11.json is missing"), "{said}");
        assert_eq!(names(&place), left);
    }
}

#[test]
fn another_page_a_damaged_week_and_a_second_writer_stop_the_run() {
    let place = Place::with("");
    place.write("site/index.html", "mine");
    assert!(place.refuse(&start(1)).contains("is another page"));
    assert_eq!(place.read("site/index.html"), "mine");

    place.draw(1, "");
    let lock = File::open(place.path("site/.lock")).unwrap();
    lock.lock().unwrap();
    assert!(
        place
            .refuse(&start(2))
            .contains("another `telemetry publish`")
    );
    lock.unlock().unwrap();

    let whole = place.read("site/weeks/2026-W10.json");
    for damaged in ["", &whole[..90], &whole.replace("W10", "W09")] {
        place.write("site/weeks/2026-W10.json", damaged);
        assert!(
            place
                .refuse(&start(2))
                .contains("2026-W10.json is not the published file")
        );
        assert_eq!(names(&place), "2026-W10");
    }
    place.write(
        "site/weeks/2026-W10.json",
        &format!("\u{feff}{}", whole.replace('\n', "\r\n")),
    );
    place.publish(&start(2));
}

#[test]
fn no_site_is_started_without_reports_that_could_still_be_read() {
    let unknown = marked(APP.roles(&["worker"]), &config("flash"));
    let place = Place::with(&lines(&[unknown]));
    assert!(place.refuse(&start(1)).contains("add it with --manifest"));
    place.write("reports/all.jsonl", "");
    fs::write(place.path("reports/cut.jsonl.gz"), [0x1f, 0x8b, 8, 0]).unwrap();
    assert!(place.refuse(&start(1)).contains("breaks off"));
    assert_eq!(names(&place), "");

    let place = Place::with(&json!([marked(APP, &config("flash"))]).to_string());
    assert!(place.refuse(&start(1)).contains("holds no valid report"));
    assert_eq!(names(&place), "");
}

#[test]
fn a_report_that_cannot_be_read_delays_a_site_and_does_not_stop_it() {
    let unknown = lines(&[marked(APP.roles(&["worker"]), &config("flash"))]);
    for (name, bytes, fix) in [
        ("new.jsonl", unknown.as_bytes(), "add it with --manifest"),
        ("cut.jsonl.gz", &[0x1f, 0x8b, 8, 0], "mend it"),
    ] {
        let place = Place::with(&copies(&marked(APP, &config("flash")), 3, 1));
        place.draw(1, "");
        fs::write(place.path("reports").join(name), bytes).unwrap();
        let said = place.publish("--today 2026-04-14");
        assert!(
            said.starts_with("2026-W11 waits for reports that cannot be read, until 2026-04-15")
                && said.contains(fix),
            "{said}"
        );
        assert_eq!(names(&place), "2026-W10");

        let said = place.publish("--today 2026-04-15 --epsilon 1000");
        assert!(said.starts_with("Drew 2026-W11.\n2026-W12 waits"), "{said}");
        let week: Value = serde_json::from_str(&place.files()["2026-W11"]).unwrap();
        assert_eq!(week["installs"]["count"], 3);

        fs::remove_file(place.path("reports").join(name)).unwrap();
        let said = place.publish("--today 2026-04-15");
        assert!(said.starts_with("Drew 2026-W12 to 2026-W14."), "{said}");
    }
}

#[test]
fn what_it_prints_does_not_depend_on_how_many_reports_there_are() {
    let report = marked(APP, &config("triton"));
    let [few, many] = [1, 300].map(|installs| {
        let reports = copies(&report, installs, 0) + &"{torn\n".repeat(installs);
        Place::with(&reports).publish(&start(1))
    });
    assert!(few.contains("lines that are no valid reports are left out"));
    assert_eq!(few, many);
}

#[test]
fn a_whole_draft_is_kept_and_a_torn_one_is_not() {
    let place = Place::with("");
    place.draw(2, "");
    let before = place.files();
    for (draft, is_kept) in [
        (&*before["2026-W11"], true),
        ("", false),
        ("{\"week\"", false),
    ] {
        fs::remove_file(place.path("site/weeks/2026-W11.json")).unwrap();
        fs::remove_file(place.path("site/index.html")).unwrap();
        place.write("site/weeks/.draft", draft);
        place.publish(&start(2));
        assert_eq!(place.files() == before, is_kept);
        assert_eq!(fs::read_dir(place.path("site/weeks")).unwrap().count(), 2);
    }
}

/// The end-to-end tests kill it at each system call.
#[test]
fn a_kill_leaves_no_week_half_written_or_drawn_twice() {
    let place = Place::with("");
    let (options, mut seen) = (start(60), place.files());
    while seen.len() < 60 {
        let mut running = place
            .command(&options)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while place.files().len() < seen.len() + 9 && running.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        running.kill().unwrap();
        assert_ne!(running.wait().unwrap().code(), Some(2));
        let now = place.files();
        assert!(now.len() > seen.len() && seen.iter().all(|(name, text)| now[name] == *text));
        for (name, text) in &now {
            assert_eq!(serde_json::from_str::<Value>(text).unwrap()["week"], **name);
        }
        seen = now;
    }
}

#[test]
fn new_files_and_the_frozen_one_fit_the_schema_and_the_frozen_one_is_read() {
    let frozen = include_str!("../../../tests/frozen/v1/weeks/2026-W10.json");
    let schema = include_str!("../../../schemas/published-week.schema.json");
    let schema = jsonschema::validator_for(&serde_json::from_str(schema).unwrap()).unwrap();
    let place = Place::with("");
    place.write("site/weeks/2026-W10.json", frozen);
    place.publish("--today 2026-03-23");
    assert_eq!(names(&place), "2026-W10 2026-W11");
    for text in place.files().values() {
        schema
            .validate(&serde_json::from_str(text).unwrap())
            .unwrap();
    }
    let frozen: Value = serde_json::from_str(frozen).unwrap();
    let installs = frozen["installs"]["count"].to_string();
    let page = place.read("site/index.html").replace(',', "");
    assert!(
        page.contains(&format!("<td>{installs}\u{a0}±"))
            && page.contains("<h3>attention_backend</h3>")
    );
}
