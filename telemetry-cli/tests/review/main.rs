//! `telemetry diff` and `telemetry show`, run as a reviewer would.

mod files;
mod fuzz;
mod properties;
mod rules;
mod show;
mod text;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

struct Run {
    code: i32,
    out: String,
    err: String,
}

/// Runs the program in a new folder that holds these files.
fn telemetry(arguments: &str, files: &[(&str, &[u8])]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let mut program = Command::new(env!("CARGO_BIN_EXE_telemetry"));
    let output = program
        .current_dir(&folder)
        .env_clear()
        .args(arguments.split(' '))
        .output()
        .unwrap();
    Run {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

fn diff(old: &Value, new: &Value, format: &str) -> Run {
    let [old, new] = [old, new].map(Value::to_string);
    telemetry(
        &format!("diff old new --format {format}"),
        &[("old", old.as_bytes()), ("new", new.as_bytes())],
    )
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/review/fixtures")
}

fn fixture(rule: &str, side: &str) -> Value {
    let text = std::fs::read_to_string(fixtures().join(rule).join(side).with_extension("json"));
    text.unwrap_or_else(|_| panic!("{rule} has no {side}.json"))
        .parse()
        .unwrap()
}

/// A manifest with these config fields, of which only what differs from a described `u32` is given.
fn manifest_of(fields: Value) -> Value {
    let mut manifest = fixture("key_added", "old");
    let whole = |given: &Value| {
        let mut field = manifest["config"][0].as_object().unwrap().clone();
        field.extend(given.as_object().unwrap().clone());
        Value::Object(field)
    };
    manifest["config"] = json!(
        fields
            .as_array()
            .unwrap()
            .iter()
            .map(whole)
            .collect::<Vec<_>>()
    );
    manifest
}

const EXAMPLE: &str = include_str!("../../../examples/engine/telemetry/manifest.json");

#[test]
fn help_has_examples_and_shells_have_completions() {
    for command in ["--help", "diff --help", "show --help"] {
        assert!(
            telemetry(command, &[])
                .out
                .contains("Examples:\n  telemetry "),
            "{command}"
        );
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            telemetry(&format!("completions {shell}"), &[])
                .out
                .contains("diff"),
            "{shell}"
        );
    }
    assert_eq!(telemetry("diff only-one", &[]).code, 2);
}
