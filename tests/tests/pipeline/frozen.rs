//! The samples of folders, manifests and reports, of each version.
//!
//! `TELEMETRY_REFREEZE=1 cargo test -p telemetry-tests --test pipeline frozen` rewrites those of the
//! newest. Once a version is released, its samples never change.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;
use telemetry_core::__simulation::Response;
use telemetry_core::Outcome;
use telemetry_format::report::Site as Place;
use telemetry_tests::install::{Event, manifest};
use telemetry_tests::oracle::{Schema, canonical, sha256};

use crate::site::*;

const RELEASES: [(&str, &str); 2] = [("server", "wider"), ("tool", "daily wider")];

fn files(folder: &Path) -> BTreeMap<String, String> {
    let file = |file: fs::DirEntry| {
        (
            file.file_name().into_string().unwrap(),
            fs::read_to_string(file.path()).unwrap(),
        )
    };
    folder.read_dir().unwrap().flatten().map(file).collect()
}

#[track_caller]
fn assert_frozen(folder: &Path, today: BTreeMap<String, String>) {
    if env::var_os("TELEMETRY_REFREEZE").is_some_and(|value| value == "1") {
        let _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder).unwrap();
        today
            .iter()
            .for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    assert_eq!(
        today,
        files(folder),
        "if it is unreleased, set TELEMETRY_REFREEZE=1"
    );
}

/// With the sample's folder, at noon of day 2.
fn taking_over(sample: &Path, release: &'static str) -> Site {
    let mut site = Site::new(release, 2);
    site.computer.endpoint = "sink".to_owned();
    site.computer.facts =
        r#"{"arch":"x86_64","container":true,"cpus":"2..4","memory_gib":"16..32","os":"linux"}"#
            .into();
    for (name, text) in files(sample) {
        site.computer.write_file(&name, &text);
    }
    site.at(noon(2));
    site
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(text.lines());
    lines.sort_unstable();
    lines.dedup();
    lines
}

#[test]
fn what_waited_in_a_folder_of_version_1_leaves_as_version_2_whenever_a_kill_comes() {
    for (name, release) in RELEASES {
        let expected = fs::read_to_string(format!("frozen/v2/{name}/reports.jsonl")).unwrap();
        for operations in 0..80 {
            let site = taking_over(&Path::new("frozen/state-v1").join(name), release);
            let run = site.start();
            run.kill_after(operations);
            end(run, Outcome::Ok);
            assert!(site.upload());
            let mut sent = site.server().stored.clone();
            sent.retain(|report| report.contains(r#""report_version":2"#));
            assert_eq!(
                sorted_lines(&sent.join("\n")),
                sorted_lines(&expected),
                "{name} {operations}"
            );
        }
    }
}

#[test]
fn after_a_folder_of_version_1_has_spent_the_week_marks_of_values_begin_in_the_next() {
    for (name, release) in RELEASES {
        let site = taking_over(&Path::new("frozen/state-v1").join(name), release);
        for day in [2, 7] {
            site.at(noon(day)).run();
            site.upload();
        }
        let reports = site.received();
        assert_eq!(
            marks(&reports),
            "0:day 0:week:new 0:month 1:day 2:day 7:day 7:week:<4w 7:month"
        );
        let with_values = reports
            .iter()
            .filter(|report| report["marks"]["config"].is_object());
        let days = Vec::from_iter(
            with_values.map(|report| (report["time"].as_i64().unwrap() - DAY_0) / DAY_S),
        );
        assert_eq!(days, [7]);
    }
}

/// Leaves each kind of file in the folder.
fn fill(release: &'static str) -> Site {
    let mut site = Site::new(release, 1);
    site.computer.endpoint = "sink".to_owned();
    for (second, answer) in [
        (noon(-1), ONLINE),
        (noon(0), ONLINE),
        (noon(1), Response::None),
        (noon(1) + 9, Response::None),
    ] {
        site.server().answer = answer;
        for later in 0..if second > noon(1) { 34 } else { 1 } {
            let run = site.at(second + later).start();
            run.phase("serve");
            run.record(&search(3));
            run.record(&Event::Wide { row: vec![1, 2] });
            if later == 0 {
                run.panic(Place::new("cache.rs", 88, 13), false);
            }
            end(run, Outcome::Ok);
        }
    }
    site.start().run_until(site.computer.now() + 20);
    site
}

#[test]
fn todays_folder_manifest_and_reports_are_those_of_the_samples() {
    for (name, release) in RELEASES {
        let (folder, sample) = (
            Path::new("frozen/state-v2").join(name),
            Path::new("frozen/v3").join(name),
        );
        let earlier = fill(release);
        assert_frozen(&folder, earlier.computer.files());

        let site = taking_over(&folder, release);
        assert!(site.upload());
        let lines = [&earlier, &site]
            .map(|site| site.server().stored.clone())
            .concat();
        assert_eq!(
            runs(&stored(lines.iter().map(String::as_str))),
            "lost=1 ok=37"
        );
        let today = [
            ("manifest.json", manifest(release)),
            ("reports.jsonl", lines.join("\n") + "\n"),
        ];
        Schema::of("manifest").assert_valid(&today[0].1.parse().unwrap());
        assert_frozen(
            &sample,
            today.map(|(name, text)| (name.to_owned(), text)).into(),
        );
    }
}

fn without_notes(value: &Value) -> Value {
    const NOTES: [&str; 5] = ["notes", "description", "purpose", "owner", "expires"];
    match value {
        Value::Array(items) => items.iter().map(without_notes).collect(),
        Value::Object(members) => members
            .iter()
            .filter(|(key, _)| !NOTES.contains(&key.as_str()))
            .map(|(key, value)| (key.clone(), without_notes(value)))
            .collect(),
        _ => value.clone(),
    }
}

#[test]
fn a_manifests_digest_follows_the_recipe_in_the_docs() {
    for sample in ["v1", "v2/server", "v3/server"] {
        let manifest: Value = fs::read_to_string(format!("frozen/{sample}/manifest.json"))
            .unwrap()
            .parse()
            .unwrap();
        let mut rest = without_notes(&manifest);
        (rest.as_object_mut().unwrap()).retain(|key, _| key != "digest" && key != "docs_url");
        assert_eq!(manifest["digest"], sha256(&canonical(&rest)));
    }
}
