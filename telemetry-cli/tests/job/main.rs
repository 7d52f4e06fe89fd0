//! `telemetry job`, on folders in which a cause was planted, and on those of real programs.

mod against;
mod causes;
mod endings;
mod folders;
mod frozen;
mod metrics;
mod planted;
mod ranks;
mod stragglers;

use std::ffi::OsStr;
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

use self::planted::Job;

/// Runs `telemetry` with the words of `command`, the path, and the options.
fn run(command: &str, path: impl AsRef<OsStr>, options: &[&str]) -> Output {
    let mut telemetry = Command::new(env!("CARGO_BIN_EXE_telemetry"));
    telemetry
        .env_clear()
        .args(command.split(' '))
        .arg(path)
        .args(options);
    telemetry.output().unwrap()
}

fn json(command: &str, path: impl AsRef<OsStr>, options: &[&str]) -> Value {
    let output = run(command, path, &[options, &["--format", "json"]].concat());
    let answer = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    if command == "job" {
        static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
            let schema = include_str!("../../../schemas/job-report.schema.json");
            jsonschema::validator_for(&serde_json::from_str(schema).unwrap()).unwrap()
        });
        SCHEMA.validate(&answer).unwrap();
    }
    answer
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in {text}");
    }
}

fn answer(job: &Job) -> Value {
    json("job", job.folder().path(), &[])
}

fn text(job: &Job) -> String {
    text_of(job.folder().path())
}

fn text_of(path: impl AsRef<OsStr>) -> String {
    let output = run("job", path, &[]);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}
