//! The example at the survey's level, alone and in a fleet.

use std::fs;

use serde_json::Value;
use telemetry_tests::programs::{built, scrubbed};
use tempfile::TempDir;

use super::receiver::receive;
use super::{engine_manifest, on_demo, stdout, telemetry};
use crate::reporter::compile;

#[test]
fn three_processes_send_one_answer_and_nothing_else() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let (_receiver, address) = receive(folder);
    let clock = compile("clock.c", &folder.join("clock.so"));
    let stored_after_a_run = |days_ago: u32| {
        let mut engine = scrubbed(built("example-engine"), folder);
        engine
            .args(["serve", "--requests", "1", "--ttft-ms", "1500"])
            .env("LD_PRELOAD", &clock)
            .env("CLOCK_BEHIND_S", (days_ago * 86_400).to_string())
            .env("EXAMPLE_ENGINE_TELEMETRY", "survey")
            .env(
                "EXAMPLE_ENGINE_TELEMETRY_ENDPOINT",
                format!("http://{address}/v1/reports"),
            );
        stdout(engine.current_dir(folder));
        let paths = fs::read_dir(folder.join("out"))
            .unwrap()
            .map(|file| file.unwrap().path());
        let files = paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
        String::from_iter(files.map(|path| fs::read_to_string(path).unwrap()))
    };
    let [new, due, later] = [99, 91, 0].map(stored_after_a_run);
    assert!(
        new.is_empty() && due.lines().count() == 1 && later == due,
        "{new}{due}{later}"
    );
    assert!(due.contains(r#""kind":"survey""#));
    let report = stdout(&mut telemetry(
        folder,
        &engine_manifest(),
        &["report", "out"],
    ));
    assert!(report.contains("too few to tell anything"), "{report}");
}

#[test]
fn a_fleet_of_20_000_gives_the_true_shares_within_their_intervals() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let words = ["demo", "--users", "0", "--surveyed", "20000", "--out"];
    stdout(scrubbed(built("telemetry"), folder).args(words).arg(folder));
    let truth: Value = fs::read_to_string(folder.join("survey-truth.json"))
        .unwrap()
        .parse()
        .unwrap();
    let answer = stdout(&mut on_demo(
        folder,
        &["report", "reports", "--format", "json"],
    ));
    let survey = answer.parse::<Value>().unwrap()["survey"].take();
    assert_eq!(survey["answers"], 20_000);
    let mut misses = Vec::new();
    for question in survey["questions"].as_array().unwrap() {
        for one in question["values"].as_array().unwrap() {
            let count = &truth[question["key"].as_str().unwrap()][one["value"].as_str().unwrap()];
            let real = count.as_f64().unwrap_or(0.0) / 20_000.0;
            let [share, low, high] = ["share", "low", "high"].map(|end| one[end].as_f64().unwrap());
            assert!(
                high - low < 0.06 && (share - real).abs() < high - low,
                "{one}: {real}"
            );
            misses.push(!(low..=high).contains(&real));
        }
    }
    // One in twenty is meant to miss.
    assert_eq!(misses.len(), 19);
    assert!(
        misses.iter().filter(|missed| **missed).count() <= 2,
        "{misses:?}"
    );
}
