//! The tables of earlier releases, and those of a cluster.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use telemetry_tests::programs::root;
use tempfile::TempDir;

use super::same_counts::{assert_same_counts, clickhouse, fill};
use super::{demo_with, engine_manifest, on_demo, stdout, telemetry};

/// Fills a released schema with these reports, and upgrades it beside a fleet of today's.
fn assert_upgrades(version: &str, manifests: &[&str], reports: &str, questions: &[&str]) {
    let folder = TempDir::new().unwrap();
    let (folder, frozen) = (folder.path(), root().join("tests/frozen").join(version));
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(folder.join("reports/old.jsonl"), reports).unwrap();
    clickhouse(
        folder,
        &fs::read_to_string(frozen.join("clickhouse.sql")).unwrap(),
    );
    let names = clickhouse(
        folder,
        "SELECT concat('`', name, '`') AS quoted FROM system.columns WHERE table = 'reports' AND database = currentDatabase()",
    );
    let names = Vec::from_iter(names.iter().map(|row| row["quoted"].as_str().unwrap())).join(", ");
    let old_rows = format!(
        "SELECT {names} FROM reports FINAL WHERE app != 'example-engine' ORDER BY session, seq"
    );
    let before = clickhouse(folder, &old_rows);
    assert!(before.len() >= 2);

    // Only the table has the old reports now.
    fs::rename(folder.join("reports/old.jsonl"), folder.join("old.jsonl")).unwrap();
    demo_with(folder, "--users 8 --surveyed 0");
    let program = |words: &[&str]| {
        let mut command = on_demo(folder, words);
        for manifest in manifests {
            command.arg("--manifest").arg(frozen.join(manifest));
        }
        command.args((words[0] == "report").then_some("old.jsonl"));
        command
    };
    fill(folder, program);
    assert_same_counts(folder, program, questions);
    assert_eq!(clickhouse(folder, &old_rows), before);
}

fn frozen(file: &str) -> String {
    fs::read_to_string(root().join("tests/frozen").join(file)).unwrap()
}

/// The frozen reports of version 2, as those of 40 installs over four weeks.
fn fleet_of_version_2() -> Vec<Value> {
    let samples = frozen("v2/server/reports.jsonl") + &frozen("v2/tool/reports.jsonl");
    let (mut rng, mut reports) = (fastrand::Rng::with_seed(2), Vec::new());
    for install in 0..40 {
        let (days, version) = (
            rng.u64(..28),
            rng.choice(["1.0.0", "1.1.0+abc", "1.1.0-rc.1"]),
        );
        for mut report in samples.lines().map(|line| line.parse::<Value>().unwrap()) {
            for id in ["session", "deployment"] {
                report[id] = json!(format!(
                    "{install:02}{}",
                    &report[id].as_str().unwrap()[2..]
                ));
            }
            report["time"] = json!(report["time"].as_u64().unwrap() + days * 86_400);
            report["version"] = json!(version);
            report["panics"] = json!(u8::from(rng.u8(..5) == 0 && report["kind"] != "start"));
            reports.push(report);
        }
    }
    reports
}

fn lines(reports: &[Value]) -> String {
    reports.iter().map(|report| format!("{report}\n")).collect()
}

const OF_VERSION_2: [&str; 2] = ["server/manifest.json", "tool/manifest.json"];

#[test]
fn the_tables_of_version_1_take_the_new_columns_without_loss() {
    assert_upgrades("v1", &["manifest.json"], &frozen("v1/reports.jsonl"), &[""]);
}

#[test]
fn the_tables_of_version_2_take_the_new_columns_without_loss() {
    let questions = [
        "",
        "--by version",
        "--where app=scripted-host --by week",
        "--where backend=triton",
        "--where outcome=lost",
    ];
    assert_upgrades(
        "v2",
        &OF_VERSION_2,
        &lines(&fleet_of_version_2()),
        &questions,
    );
}

#[test]
fn a_real_stop_beats_a_false_loss_in_any_order() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let mut reports = fleet_of_version_2();
    let stops = reports
        .iter()
        .filter(|report| report["kind"] == "stop")
        .take(30)
        .cloned();
    let rivals = Vec::from_iter(stops.enumerate().map(|(number, mut stop)| {
        stop["outcome"] = json!(if stop["outcome"] == "lost" {
            "error"
        } else {
            "lost"
        });
        stop["seq"] = json!(1 + number % 4 / 3);
        stop
    }));
    reports.extend(rivals);
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(folder.join("reports/a.jsonl"), lines(&reports)).unwrap();
    let [server, tool] = OF_VERSION_2.map(|file| root().join("tests/frozen/v2").join(file));
    let program = |words: &[&str]| {
        let mut command = telemetry(folder, &server, words);
        command.arg("--manifest").arg(&tool);
        command
    };
    fill(folder, program);
    clickhouse(folder, "OPTIMIZE TABLE reports FINAL");
    assert_same_counts(folder, program, &[""]);
}

/// A Merge table stands in for a distributed one: FINAL works within each of its tables too.
#[test]
fn a_report_that_is_on_two_shards_counts_once() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    demo_with(folder, "--users 8 --surveyed 100");
    let program = |words: &[&str]| on_demo(folder, words);
    fill(folder, program);
    for table in ["reports", "survey"] {
        let counts = clickhouse(folder, &format!(
            "RENAME TABLE {table} TO {table}_1;
            CREATE TABLE {table}_2 AS {table}_1;
            INSERT INTO {table}_2 SELECT * FROM {table}_1 WHERE cityHash64(session) % 2 = 1;
            CREATE TABLE {table} AS {table}_1 ENGINE = Merge(currentDatabase(), '^{table}_[12]$');
            SELECT (SELECT count() FROM {table} FINAL) > (SELECT count() FROM {table}_1 FINAL) AS is_doubled"
        ));
        assert_eq!(counts[0]["is_doubled"], 1);
    }
    assert_same_counts(folder, program, &[""]);
}

/// One process is no cluster, so this goes as far as the engine's parser.
#[test]
fn a_cluster_gets_every_table_and_its_load_waits_for_every_replica() {
    let folder = TempDir::new().unwrap();
    let parsed = |part| {
        let words = ["sql", "--only", part, "--cluster", "it's"];
        parse(
            folder.path(),
            &mut telemetry(folder.path(), &engine_manifest(), &words),
        )
    };
    let tables = parsed("tables");
    assert!(
        tables
            .iter()
            .all(|statement| statement.contains(" ON CLUSTER `it's` ")),
        "{tables:?}"
    );
    assert!(
        tables[0].contains("ReplicatedReplacingMergeTree") && tables[1].contains("Distributed")
    );
    assert!(
        tables
            .concat()
            .contains("fallback_to_stale_replicas_for_distributed_queries = 0")
    );
    let syncs = ["reports", "survey"]
        .map(|table| format!("SYSTEM SYNC REPLICA ON CLUSTER `it's` {table}_local"));
    assert_eq!(parsed("load")[2..], syncs);
    assert!(parsed("queries").len() > 9);
}

fn parse(folder: &Path, sql: &mut Command) -> Vec<String> {
    let sql = stdout(sql);
    let statements = sql.trim_end().trim_end_matches(';').split(";\n");
    let parse =
        |statement| format!("SELECT formatQuerySingleLine($sql${statement}$sql$) AS text;\n");
    let rows = clickhouse(folder, &String::from_iter(statements.map(parse)));
    rows.iter()
        .map(|row| row["text"].as_str().unwrap().to_owned())
        .collect()
}
