//! `telemetry sql` on the real engine, beside `telemetry report`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use telemetry_core::review::folder_of;
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry};
use telemetry_format::manifest::Manifest;
use telemetry_format::report::ReportKey;
use telemetry_tests::everything::Everything;
use telemetry_tests::programs::{installed, root, scrubbed};
use tempfile::TempDir;

use super::{demo, demo_of, engine_manifest, on_demo, stdout, telemetry};

/// Runs the statements of a file, and prints the rows of all as JSON arrays.
const RUNNER: &str = r#"
import sys
from chdb import session
engine = session.Session("database")
engine.query("SET max_threads = 2")
for statement in open(sys.argv[1]).read().split(";\n"):
    if statement.strip():
        result = engine.query(statement, "JSONCompactEachRow")
        sys.stdout.buffer.write(result.bytes() if result else b"")
engine.close()
"#;

fn clickhouse(folder: &Path, sql: &str) -> Vec<Value> {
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
    value.as_array().unwrap()
}

/// The rows that the query for shares should give for a key. `further` gives their last columns.
fn shares_of(key: &Value, further: impl Fn(&Value) -> Vec<Value>) -> Vec<Value> {
    let named = list(&key["values"])
        .iter()
        .map(|named| (json!([named["value"]]), named));
    let fold = (key["other"].is_object() && key["section"] != "overridden")
        .then(|| (Value::Null, &key["other"]));
    let row = |(value, share): (Value, &Value)| {
        let name = match key["section"] == "overridden" {
            true => [key["section"].clone(), value[0].clone(), json!([true])],
            false => [key["section"].clone(), key["key"].clone(), value],
        };
        let figures = ["sessions", "share", "count"].map(|column| share[column].clone());
        [&name[..], &figures, &further(share)].concat().into()
    };
    named.chain(fold).map(row).collect()
}

/// The rows that the queries should give.
fn rows_of(answer: &Value) -> Vec<Value> {
    let units = |share: &Value| {
        Vec::from_iter((answer["unit"] != "sessions").then(|| share["units"].clone()))
    };
    // The queries do not keep what a session counted apart by day.
    let is_in_groups = |key: &Value| {
        let is_counted = ["outcome", "phase", "panicked", "remembered", "age"]
            .iter()
            .any(|name| key["key"] == *name);
        key["section"] != "events"
            && (answer["by"] == "version" || key["section"] != "session" || !is_counted)
    };
    let mut rows = Vec::new();
    if let Some(groups) = answer["groups"].as_array() {
        for group in groups {
            for key in list(&group["usage"]["keys"])
                .iter()
                .filter(|key| is_in_groups(key))
            {
                rows.extend(shares_of(key, |share| {
                    [units(share), vec![group["value"].clone()]].concat()
                }));
            }
        }
        return rows;
    }
    for question in answer["survey"]["questions"]
        .as_array()
        .into_iter()
        .flatten()
    {
        rows.extend(list(&question["values"]).iter().map(|one| {
            json!([
                question["key"],
                one["value"],
                one["share"],
                one["low"],
                one["high"],
                question["answers"]
            ])
        }));
    }
    let usage = &answer["usage"];
    if usage.is_null() {
        return rows;
    }
    let totals = [
        "sessions",
        "deployments",
        "sessions_with_config",
        "reports",
        "events_dropped",
    ];
    rows.push(json!(totals.map(|name| &usage["totals"][name])));
    let days = list(&usage["days"])
        .iter()
        .chain([&usage["other_days"]])
        .filter(|day| day.is_object());
    rows.extend(days.map(|day| json!([day["day"], day["sessions"], day["deployments"]])));
    let installs = usage["installs"].as_array().into_iter().flatten();
    rows.extend(installs.map(|one| json!([one["of"], one["period"], one["installs"], one["new"]])));
    for key in list(&usage["keys"]) {
        let sum = key.get("sum").map(|sum| {
            json!([
                "events",
                key["key"],
                sum["value"],
                key["count"],
                sum["week"]
            ])
        });
        rows.extend(sum);
        rows.extend(shares_of(key, units));
        let quantiles = list(&key["quantiles"]).iter();
        rows.extend(
            quantiles.map(|at| json!([key["section"], key["key"], at["percent"], at["value"]])),
        );
    }
    rows
}

/// Under each of these sets of options.
fn assert_same_numbers(folder: &Path, program: impl Fn(&[&str]) -> Command, options: &[&str]) {
    // These run twice: neither the tables nor the load may mind.
    let fill = ["tables", "load"].map(|part| stdout(&mut program(&["sql", "--only", part])));
    clickhouse(folder, &fill.concat().repeat(2));
    for options in options {
        let run = |words: &[&str]| stdout(program(words).args(options.split(' ')));
        let mut rows = clickhouse(folder, &run(&["sql", "--only", "queries"]));
        for row in &mut rows {
            if let (Some(json), Some(_)) = (row[2].as_str(), row.get(5)) {
                row[2] = json!([serde_json::from_str::<Value>(json).unwrap()]);
            } else if let (Some(sum), "events") =
                (row[2].as_str(), row[0].as_str().unwrap_or_default())
            {
                row[2] = if sum.contains('.') {
                    serde_json::from_str(sum).unwrap()
                } else {
                    sum.into()
                };
            }
        }
        let answer =
            serde_json::from_str(&run(&["report", "reports", "--format", "json"])).unwrap();
        let [found, expected]: [BTreeSet<_>; 2] =
            [&rows, &rows_of(&answer)].map(|rows| rows.iter().map(plain).collect());
        let missing: Vec<_> = expected.difference(&found).take(9).collect();
        let extra: Vec<_> = found.difference(&expected).take(9).collect();
        assert!(
            missing.is_empty() && extra.is_empty(),
            "{options}: missing {missing:#?}, extra {extra:#?}"
        );
        assert!(rows.len() == expected.len() && rows.len() >= 20);
    }
}

#[test]
fn the_fleet_gives_the_same_numbers() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    demo(folder);
    stdout(Command::new(installed("gzip")).arg(folder.join("reports/simulated-2026-03-10.jsonl")));
    assert_same_numbers(
        folder,
        |words| on_demo(folder, words),
        &[
            "--min-count 3",
            "--min-count 1",
            "--min-count 7 --unit sessions",
            "--unit deployments",
            "--by week",
            "--by version --unit deployments",
            "--by day --unit sessions",
        ],
    );
}

#[test]
fn answers_alone_give_the_same_numbers() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    demo_of(folder, "0");
    assert_same_numbers(folder, |words| on_demo(folder, words), &["--min-count 5"]);
}

#[test]
fn awkward_keys_and_changed_types_give_the_same_numbers() {
    #[derive(Telemetry)]
    struct Earlier {
        /// It's `quoted`; \ and ends a statement;
        #[telemetry]
        backend: u8,
    }
    const NEW: App<Everything> = App::new("it's", "2.0.0");
    const OLD: App<Earlier> = App::new("it's", "1.0.0");

    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("new.json"), &folder_of(&NEW, folder).files[0].1).unwrap();
    fs::write(folder.join("old.json"), &folder_of(&OLD, folder).files[0].1).unwrap();
    let mut reports = TestReporter::start(&OLD, &Earlier { backend: 7 }).stop();
    for seed in 0..30 {
        let reporter = TestReporter::start(&NEW, &Everything::from_seed(seed));
        reporter.update(&Everything::from_seed(seed + 100));
        reports.extend(reporter.stop());
    }
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(
        folder.join("reports/a.jsonl"),
        format!("\u{feff}{}", reports.join("\r\n\r\n")),
    )
    .unwrap();
    let program = |words: &[&str]| {
        telemetry(
            folder,
            "new.json".as_ref(),
            &[words, &["--manifest", "old.json"]].concat(),
        )
    };
    assert_same_numbers(folder, program, &["--min-count 1", "--min-count 2"]);
}

#[test]
fn wrong_clocks_and_rounded_quantiles_give_the_same_numbers() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Config {
        length: u32,
        ratio: f64,
    }
    const APP: App<Config> = App::new("acme", "1.0.0");
    const YEAR: u32 = 31_557_600;

    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("app.json"), &folder_of(&APP, folder).files[0].1).unwrap();
    let mut lines = String::new();
    for session in 0..10 {
        // To one digit, the longest falls below the others, and 0.95 is a tie.
        let length = if session == 0 { 34_000 } else { 32_768 };
        let ratio = if session < 4 { 0.95 } else { 1.0 };
        let start = &TestReporter::start(&APP, &Config { length, ratio }).stop()[0];
        let mut report: Value = serde_json::from_str(start).unwrap();
        for year in 0..=u32::MAX / YEAR {
            (report["seq"], report["time"]) = (json!(year), json!(year * YEAR));
            lines += &format!("{report}\n");
        }
    }
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(folder.join("reports/a.jsonl"), lines).unwrap();
    let program = |words: &[&str]| telemetry(folder, "app.json".as_ref(), words);
    assert_same_numbers(folder, program, &["--min-count 5"]);
}

#[test]
fn new_buckets_and_mixed_deployments_give_the_same_numbers() {
    #[derive(Telemetry)]
    struct Earlier {
        #[telemetry]
        size: u64,
        #[telemetry]
        sizes: Vec<u64>,
    }
    #[derive(Telemetry)]
    struct Later {
        #[telemetry(bucket = [8, 64])]
        size: u64,
        #[telemetry(bucket = [8, 64])]
        sizes: Vec<u64>,
    }
    const OLD: App<Earlier> = App::new("acme", "1.0.0");
    const NEW: App<Later> = App::new("acme", "2.0.0");

    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("old.json"), &folder_of(&OLD, folder).files[0].1).unwrap();
    fs::write(folder.join("new.json"), &folder_of(&NEW, folder).files[0].1).unwrap();
    let (mut rng, mut lines) = (fastrand::Rng::with_seed(1), String::new());
    for session in 0..120 {
        let [size, other] = [(); 2].map(|()| rng.choice([1, 7, 8, 63, 64, u64::MAX]).unwrap());
        let sizes = vec![other; rng.usize(..3)];
        let reports = match rng.bool() {
            true => TestReporter::start(&OLD, &Earlier { size, sizes }).stop(),
            false => TestReporter::start(&NEW, &Later { size, sizes }).stop(),
        };
        for report in &reports[usize::from(session % 9 == 0)..] {
            let mut report: Value = serde_json::from_str(report).unwrap();
            report["deployment"] = json!(format!("{:032x}", session % 40));
            report["time"] = json!(rng.u32(..4) * 60);
            lines += &format!("{report}\n");
        }
    }
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(folder.join("reports/a.jsonl"), lines).unwrap();
    let program = |words: &[&str]| {
        telemetry(
            folder,
            "new.json".as_ref(),
            &[words, &["--manifest", "old.json"]].concat(),
        )
    };
    assert_same_numbers(
        folder,
        program,
        &["--min-count 5", "--unit deployments --min-count 3"],
    );
}

#[test]
fn the_released_tables_take_the_new_columns_without_loss() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let frozen = root().join("tests/frozen/v1");
    fs::create_dir(folder.join("reports")).unwrap();
    fs::copy(
        frozen.join("reports.jsonl"),
        folder.join("reports/old.jsonl"),
    )
    .unwrap();
    clickhouse(
        folder,
        &fs::read_to_string(frozen.join("clickhouse.sql")).unwrap(),
    );
    let names = clickhouse(
        folder,
        "SELECT concat('`', name, '`') FROM system.columns WHERE table = 'reports' AND database = currentDatabase()",
    );
    let names = Vec::from_iter(names.iter().map(|row| row[0].as_str().unwrap())).join(", ");
    let old_rows = format!(
        "SELECT {names} FROM reports FINAL WHERE app = 'frozen-engine' ORDER BY session, seq"
    );
    let before = clickhouse(folder, &old_rows);
    assert!(before.len() >= 2);

    // Only the table has the old reports now.
    fs::rename(folder.join("reports/old.jsonl"), folder.join("old.jsonl")).unwrap();
    demo(folder);
    let program = |words: &[&str]| {
        let mut command = telemetry(folder, &frozen.join("manifest.json"), words);
        command.args([
            "--manifest",
            "manifests/earlier.json",
            "--manifest",
            "manifests/last.json",
        ]);
        command.args((words[0] == "report").then_some("old.jsonl"));
        command
    };
    assert_same_numbers(folder, program, &["--min-count 1"]);
    assert_eq!(clickhouse(folder, &old_rows), before);
}

#[test]
fn groups_of_tallies_daily_reports_and_early_failures_give_the_same_numbers() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Config {
        threads: u8,
    }
    #[derive(Telemetry)]
    enum Event {
        #[telemetry(tally)]
        Search {
            #[telemetry(by, allow = ["it's", "b"])]
            route: Option<&'static str>,
            #[telemetry(by)]
            cached: bool,
            #[telemetry(histogram, sum, max)]
            offset: i64,
            #[telemetry(sum)]
            score: f64,
        },
        #[telemetry(snapshot)]
        Index {
            #[telemetry(by)]
            quantized: bool,
            #[telemetry(histogram, sum, max)]
            documents: u64,
        },
    }
    const APP: App<Config, Event> = App::new("acme", "1.0.0").entries(&["build", "test"]);

    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let mut manifest = Manifest::parse(&folder_of(&APP, folder).files[0].1).unwrap();
    let keys = [
        ReportKey::remembered,
        ReportKey::first,
        ReportKey::age,
        ReportKey::runs,
    ];
    manifest.add_report_keys(keys.iter().filter_map(|key| key.key().field()));
    let kind = manifest.report.iter_mut().find(|field| field.key == "kind");
    kind.unwrap().allowed.as_mut().unwrap().push("daily".into());
    manifest.digest = manifest.compute_digest();
    fs::write(folder.join("app.json"), manifest.to_file()).unwrap();

    let (mut rng, mut lines) = (fastrand::Rng::with_seed(1), String::new());
    for session in 0..90 {
        let mut indexes = rng.fork();
        let builder = APP.reporter().before_report(move |handle| {
            for _ in 0..indexes.u8(..3) {
                handle.record(&Event::Index {
                    quantized: indexes.u8(..9) == 0,
                    documents: indexes.u64(..5) << 51,
                });
            }
        });
        let mut reporter = TestReporter::from_builder(
            builder,
            &Config {
                threads: rng.u8(..3),
            },
        );
        for _ in 0..rng.u8(..6) {
            reporter.record(&Event::Search {
                route: rng
                    .choice([
                        None,
                        Some("it's"),
                        Some("it's"),
                        Some("b"),
                        Some("unlisted"),
                    ])
                    .unwrap(),
                cached: rng.u8(..5) == 0,
                offset: rng.i64(-2..9),
                score: f64::from(rng.u8(..9)) / 4.0,
            });
            reporter.heartbeat();
        }
        let reports = reporter
            .stop()
            .into_iter()
            .map(|report| serde_json::from_str(&report).unwrap());
        let mut reports: Vec<Value> = reports.collect();
        match session % 9 {
            0 => drop(reports.drain(..reports.len() - 1)),
            1..4 => {
                reports.truncate(1);
                reports[0]["kind"] = json!("daily");
                reports[0]["runs"] = json!([
                    {"count": rng.u8(1..), "entry": "build", "outcome": "ok"},
                    {"count": 2, "entry": "test", "outcome": "error"},
                ]);
            }
            _ => {}
        }
        reports[0]["first"] = json!(["day", "week"]);
        reports[0]["age"] = json!(rng.choice(["new", "<4w", "older"]).unwrap());
        for mut report in reports {
            report["deployment"] = json!(format!("{:032x}", session % 40));
            report["time"] = json!(rng.u32(..12) * 86_400);
            (report["remembered"], report["manifest_digest"]) =
                (json!(true), json!(manifest.digest));
            lines += &format!("{report}\n");
        }
    }
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(folder.join("reports/a.jsonl"), lines).unwrap();
    assert_same_numbers(
        folder,
        |words| telemetry(folder, "app.json".as_ref(), words),
        &[
            "--min-count 1",
            "--min-count 3",
            "--unit sessions",
            "--unit deployments",
        ],
    );
}

/// One process is no cluster, so this goes as far as the engine's parser.
#[test]
fn the_statements_for_a_cluster_parse() {
    let folder = TempDir::new().unwrap();
    let words = ["sql", "--only", "tables", "--cluster", "it's"];
    let sql = stdout(&mut telemetry(folder.path(), &engine_manifest(), &words));
    let parse = |statement: &str| format!("SELECT formatQuerySingleLine($sql${statement}$sql$);\n");
    let parsed = clickhouse(
        folder.path(),
        &sql.trim_end()
            .trim_end_matches(';')
            .split(";\n")
            .map(parse)
            .collect::<String>(),
    );
    assert_eq!(parsed.len(), 10);
    assert!(
        parsed
            .iter()
            .all(|row| row[0].as_str().unwrap().contains(" ON CLUSTER `it's` ")),
        "{parsed:?}"
    );
    assert!(
        parsed[0]
            .to_string()
            .contains("ReplicatedReplacingMergeTree")
            && parsed[1].to_string().contains("Distributed")
    );
}
