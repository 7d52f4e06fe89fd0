//! Runs what `telemetry sql` prints on the real engine, and compares it with `telemetry report`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use telemetry_tests::programs::{installed, scrubbed};

use super::stdout;

/// Runs the statements of a file, and prints the rows of all as JSON objects.
const RUNNER: &str = r#"
import sys
from chdb import session
engine = session.Session("database")
engine.query("SET max_threads = 2")
for statement in open(sys.argv[1]).read().split(";\n"):
    if statement.strip():
        result = engine.query(statement, "JSONEachRow")
        sys.stdout.buffer.write(result.bytes() if result else b"")
engine.close()
"#;

pub(super) fn clickhouse(folder: &Path, sql: &str) -> Vec<Value> {
    fs::write(folder.join("statements.sql"), sql).unwrap();
    let mut python = scrubbed(installed("python3"), folder);
    let rows = stdout(
        python
            .current_dir(folder)
            .args(["-c", RUNNER, "statements.sql"]),
    );
    rows.lines()
        .map(|row| serde_json::from_str(row).unwrap())
        .collect()
}

/// One spelling for what the two programs write differently: `1.0`, and large integers.
fn plain(value: &Value) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(plain).collect::<Vec<_>>().join(",")
        ),
        Value::String(text) if text.parse::<i128>().is_ok() => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap().to_string(),
        other => other.to_string(),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], |items| items)
}

/// The columns that tell a row from all others.
fn identity(row: &Value) -> String {
    let names: &[_] = match row {
        _ if row.get("percent").is_some() => &["section", "key", "percent"],
        _ if row.get("sum").is_some() => &["key", "week"],
        _ if row.get("period").is_some() => &["period"],
        _ => &["day", "section", "key", "value"],
    };
    let cells = names
        .iter()
        .chain(&["by"])
        .map(|name| format!("{name}={}", plain(&row[name])));
    Vec::from_iter(cells).join(" ")
}

fn rows_of_key(key: &Value) -> Vec<Value> {
    let named = list(&key["values"])
        .iter()
        .map(|named| (named["value"].clone(), named));
    let has_excluded = key["excluded"].is_object() && key["section"] != "events";
    let excluded = has_excluded.then(|| (json!({"excluded": true}), &key["excluded"]));
    let row = |(value, share): (Value, &Value)| {
        let (name, value) = match key["section"] == "overridden" {
            true => (value, json!(true)),
            false => (key["key"].clone(), value),
        };
        json!({
            "section": key["section"], "key": name, "value": [value], "unit": key["unit"],
            "units": share.get("units").unwrap_or(&share["sessions"]), "share": share["share"],
            "sessions": share["sessions"], "runs": share["runs"], "runs_outside": share["runs_outside"],
            "count": if key["section"] == "events" { &share["count"] } else { &Value::Null },
        })
    };
    let mut rows = Vec::from_iter(named.chain(excluded).map(row));
    rows.extend(list(&key["quantiles"]).iter().map(|at| {
        json!({"section": key["section"], "key": key["key"], "percent": at["percent"], "value": at["value"]})
    }));
    rows.extend(key.get("sum").map(|sum| json!({"key": key["key"], "week": sum["week"], "sum": sum["value"], "count": key["count"]})));
    rows
}

/// The rows that the queries should give. Null stands for a figure that `report` leaves out.
fn rows_of(answer: &Value) -> Vec<Value> {
    let whole = (answer["by"].is_null() && answer["usage"].is_object())
        .then_some((&Value::Null, &answer["usage"]));
    let groups = list(&answer["groups"])
        .iter()
        .map(|group| (&group["value"], &group["usage"]));
    let mut rows = Vec::new();
    for (by, usage) in groups.chain(whole) {
        let totals = [
            "sessions",
            "deployments",
            "runs",
            "runs_outside",
            "reports",
            "events_dropped",
            "install_weeks",
            "setup_weeks",
        ];
        let mut own = vec![Value::from_iter(
            totals.map(|name| (name, usage["totals"][name].clone())),
        )];
        own.extend(list(&usage["days"]).iter().cloned());
        own.extend(list(&usage["installs"]).iter().map(
            |one| json!({"period": one["period"], "installs": one["installs"], "new": one["new"]}),
        ));
        own.extend(list(&usage["keys"]).iter().flat_map(rows_of_key));
        own.iter_mut().for_each(|row| row["by"] = by.clone());
        rows.extend(own);
    }
    for question in list(&answer["survey"]["questions"]) {
        rows.extend(list(&question["values"]).iter().cloned().map(|mut row| {
            (row["key"], row["answers"]) = (question["key"].clone(), question["answers"].clone());
            row
        }));
    }
    rows
}

/// Neither the tables nor the load may mind being run twice.
pub(super) fn fill(folder: &Path, program: impl Fn(&[&str]) -> Command) {
    let parts = ["tables", "load"].map(|part| stdout(&mut program(&["sql", "--only", part])));
    clickhouse(folder, &parts.concat().repeat(2));
}

/// Under each of these sets of options, for the tables in the folder and its `reports`.
pub(super) fn assert_same_counts(
    folder: &Path,
    program: impl Fn(&[&str]) -> Command,
    questions: &[&str],
) {
    for options in questions {
        let run = |words: &[&str]| stdout(program(words).args(options.split_whitespace()));
        let mut found = BTreeMap::new();
        for mut row in clickhouse(folder, &run(&["sql", "--only", "queries"])) {
            // Values and sums are JSON in a string.
            if row.get("unit").is_some() {
                row["value"] = json!([row["value"].as_str().unwrap().parse::<Value>().unwrap()]);
            } else if let Some(sum) = row["sum"].as_str().filter(|sum| sum.contains('.')) {
                row["sum"] = sum.parse().unwrap();
            }
            assert_eq!(found.insert(identity(&row), row), None, "{options}");
        }
        let answer = run(&["report", "reports", "--format", "json", "--min-count", "1"]);
        let (expected, mut wrong) = (rows_of(&answer.parse().unwrap()), Vec::new());
        for row in &expected {
            let own = found.remove(&identity(row)).unwrap_or_default();
            let mut cells = row.as_object().unwrap().iter();
            if cells.any(|(name, cell)| !cell.is_null() && plain(cell) != plain(&own[name])) {
                wrong.push(format!("report: {row}\n   sql: {own}"));
            }
        }
        // `report` leaves out the only app, a snapshot's other weeks, and most values that no session ended with.
        found.retain(|_, row| {
            row["key"] != "app"
                && row["week"].is_null()
                && !(row["sessions"] == 0 && row["units"] == 0)
        });
        wrong.extend(found.values().map(|row| format!("only sql: {row}")));
        assert!(
            wrong.is_empty(),
            "{options}: {} rows differ\n{}",
            wrong.len(),
            wrong[..wrong.len().min(12)].join("\n")
        );
        assert!(expected.len() >= 15, "{options}");
    }
}
