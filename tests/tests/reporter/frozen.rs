//! The sample of reports in `frozen/`, and the digest by which they name their manifest.
//!
//! `TELEMETRY_REFREEZE=1 cargo test -p telemetry-tests --test reporter frozen` rewrites the sample.
//! Once a version of the format is released, its sample never changes.

use std::{env, fs};

use serde_json::{Value, json};
use telemetry_tests::oracle::{canonical, sha256};
use telemetry_tests::reporting::listed::{Listed, column};

use crate::{LISTED, host};

const SAMPLE: &str = "frozen/v1/reports.jsonl";
const MANIFEST: &str = "frozen/v1/manifest.json";

/// A report's bytes, with the sample's values in place of those that depend on the run.
fn pinned(mut report: Value) -> String {
    let system = json!({
        "arch": "x86_64", "container": true, "cpus": "8..16", "memory_gib": "64..128", "os": "linux",
    });
    for (key, value) in report
        .get_mut("system")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten()
    {
        *value = system[key].clone();
    }
    let seconds = 600 * report["seq"].as_u64().unwrap();
    report["session"] = json!("5e5510f15e5510f15e5510f15e5510f1");
    report["time"] = json!(1_800_000_000 + seconds);
    report["uptime_s"] = json!(seconds);
    canonical(&report) + "\n"
}

#[test]
fn todays_reports_are_those_of_the_sample() {
    let host = host().envs(&[
        ("FROZEN_ENGINE_TELEMETRY_HEARTBEAT", "2"),
        ("FROZEN_ENGINE_TELEMETRY_ROLE", "decode"),
        (
            "FROZEN_ENGINE_TELEMETRY_DEPLOYMENT",
            "0123456789abcdef0123456789abcdef",
        ),
    ]);
    let stdout = host.run("frozen").stdout;
    let listed = Listed::by(MANIFEST);
    let reports = listed.reports(
        stdout
            .lines()
            .map(|line| line.strip_prefix("sink: ").unwrap()),
    );
    let today: String = reports.into_iter().map(pinned).collect();
    if env::var_os("TELEMETRY_REFREEZE").is_some_and(|value| value == "1") {
        fs::write(SAMPLE, &today).unwrap();
    }
    let sample = fs::read_to_string(SAMPLE).unwrap();
    assert_eq!(
        today, sample,
        "if it is unreleased, set TELEMETRY_REFREEZE=1"
    );
    let kinds = column(&listed.reports(sample.lines()), "kind");
    assert_eq!(kinds, json!(["start", "heartbeat", "stop"]));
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
    let example = Listed::by("../examples/engine/telemetry/manifest.json");
    for manifest in [&Listed::by(MANIFEST).0, &example.0, &LISTED.0] {
        let mut rest = without_notes(manifest);
        rest.as_object_mut()
            .unwrap()
            .retain(|key, _| key != "digest" && key != "docs_url");
        assert_eq!(manifest["digest"], sha256(&canonical(&rest)));
    }
}
