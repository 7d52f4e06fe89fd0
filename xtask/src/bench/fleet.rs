//! `telemetry report` beside DuckDB, and the receiver's durable reports beside its health route.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use telemetry_format::manifest::Manifest;
use telemetry_format::{Kind, Scalar};

use super::measure;

/// The demo's users, who have about 10,000 sessions.
const USERS: &str = "600";
/// Each fleet is this many copies of the demo's reports.
const FLEETS: [(&str, u32); 3] = [("small", 2), ("large", 20), ("huge", 200)];
const REPORTS: &str = "demo/reports/simulated-fleet.jsonl";
const MANIFESTS: &str = "demo/manifests";
const RUNS: usize = 5;
const TOOLS: [(&str, &str); 3] = [
    ("duckdb", "conda-forge's duckdb-cli"),
    ("wrk", "Debian's wrk"),
    ("time", "Debian's time"),
];

pub(super) fn run(root: &Path) -> Result<()> {
    for (tool, package) in TOOLS {
        Command::new(tool)
            .arg("--version")
            .output()
            .with_context(|| format!("`{tool}` is not on PATH; install {package}"))?;
    }
    let telemetry = measure::release_build(root, "fleet")?;
    // Not the system's folder for temporary files, which may be memory, where a sync is free.
    let scratch = tempfile::tempdir_in(root.join("target"))?;
    let bench = Bench {
        telemetry: &telemetry,

        folder: scratch.path(),
    };
    let mut demo = Command::new(bench.telemetry);
    demo.args(["demo", "--out", "demo", "--surveyed", "0", "--users", USERS]);
    let made = demo.current_dir(bench.folder).output()?.status.success();
    ensure!(made, "`telemetry demo` failed");
    let reports = fs::read_to_string(bench.folder.join(REPORTS))?;
    for (name, copies) in FLEETS {
        write_copies(&reports, &bench.folder.join(name), copies)?;
    }
    // Writing these back must not compete with what is measured.
    Command::new("sync").status()?;
    bench.report()?;
    bench.receive()
}

/// Each copy has sessions and deployments of its own.
fn write_copies(reports: &str, folder: &Path, copies: u32) -> Result<()> {
    let keys = [r#""session":""#, r#""deployment":""#];
    let found = keys.iter().flat_map(|key| reports.match_indices(key));
    let ids = Vec::from_iter(found.map(|(at, key)| at + key.len()));
    let mut bytes = reports.as_bytes().to_vec();
    fs::create_dir(folder)?;
    for copy in 0..copies {
        let digits = format!("{copy:04x}");
        for at in &ids {
            bytes[*at..][..digits.len()].copy_from_slice(digits.as_bytes());
        }
        fs::write(folder.join(format!("{digits}.jsonl")), &bytes)?;
    }
    Ok(())
}

struct Bench<'a> {
    telemetry: &'a Path,

    folder: &'a Path,
}

impl Bench<'_> {
    fn report(&self) -> Result<()> {
        let ours = |files: &str| {
            let words =
                format!("report {files} --format json --min-count 1 --manifest {MANIFESTS}");
            let words = Vec::from_iter(words.split(' '));
            measure::run(self.folder, self.telemetry, &words)
        };
        let manifest = fs::read_to_string(self.folder.join(MANIFESTS).join("last.json"))?;
        let query = duckdb_query(&Manifest::parse(&manifest)?)?;
        let theirs = || measure::run(self.folder, "duckdb".as_ref(), &["-json", "-c", &query]);
        // In turns, so that a busy spell of the machine slows all alike.
        let round = || anyhow::Ok([ours("small")?, ours("large")?, theirs()?, ours("huge")?]);
        let mut fastest = round()?;
        for _ in 1..RUNS {
            for (best, run) in fastest.iter_mut().zip(round()?) {
                if run.seconds < best.seconds {
                    *best = run;
                }
            }
        }
        let [small, large, duckdb, huge] = fastest;
        let compared = compare(
            &serde_json::from_slice(&large.stdout)?,
            &serde_json::from_slice(&duckdb.stdout)?,
        )?;

        println!("\n| Simulated sessions | Program | Seconds | Peak MB |\n|---|---|---|---|");
        for (ours, program, run) in [
            (&small, "telemetry report", &small),
            (&large, "telemetry report", &large),
            (&large, "DuckDB", &duckdb),
            (&huge, "telemetry report", &huge),
        ] {
            let answer: Value = serde_json::from_slice(&ours.stdout)?;
            let sessions = &answer["usage"]["totals"]["sessions"];
            println!(
                "| {sessions} | {program} | {:.2} | {:.0} |",
                run.seconds, run.megabytes
            );
        }
        println!(
            "\nFastest of {RUNS} runs; {compared} distributions agree. `report` takes {:.2} of \
             DuckDB's time, and {:.1} and then {:.1} times as long for ten times the input.",
            large.seconds / duckdb.seconds,
            large.seconds / small.seconds,
            huge.seconds / large.seconds
        );
        Ok(())
    }

    fn receive(&self) -> Result<()> {
        let reports = fs::read_to_string(self.folder.join(REPORTS))?;
        let start = reports
            .lines()
            .find(|line| line.contains(r#""kind":"start""#));
        let report = start.context("the demo has no start report")?;
        let script = format!("wrk.method = 'POST'\nwrk.body = [==[{report}]==]\n");
        fs::write(self.folder.join("post.lua"), script)?;

        let mut receiver = Command::new(self.telemetry)
            .args(["receive", "--out", "received", "--manifest", MANIFESTS])
            .args(["--listen", "127.0.0.1:0"])
            .current_dir(self.folder)
            .stdout(Stdio::piped())
            .spawn()?;
        let mut measure = || {
            let mut line = String::new();
            BufReader::new(receiver.stdout.take().context("no stdout")?).read_line(&mut line)?;
            let url = line.trim().strip_prefix("listening on ");
            let url = url.context("the receiver did not start")?;
            println!(
                "\n| Connections | Health checks a second | Durable reports a second | Ratio |\n|---|---|---|---|"
            );
            for connections in ["64", "256"] {
                let health = self.wrk(connections, &[&format!("{url}/health")])?;
                let post = ["--script", "post.lua", &format!("{url}/v1/reports")];
                let reports = self.wrk(connections, &post)?;
                let ratio = reports / health;
                println!("| {connections} | {health:.0} | {reports:.0} | {ratio:.2} |");
            }
            println!("\nEach is a start report of {} bytes.", report.len());
            Ok(())
        };
        let measured = measure();
        receiver.kill()?;
        receiver.wait()?;
        measured
    }

    /// Requests a second.
    fn wrk(&self, connections: &str, arguments: &[&str]) -> Result<f64> {
        let mut wrk = Command::new("wrk");
        wrk.args(["--threads", "1", "--duration", "4s"]);
        wrk.args(["--connections", connections]).args(arguments);
        let output = String::from_utf8(wrk.current_dir(self.folder).output()?.stdout)?;
        ensure!(
            !output.contains("Non-2xx"),
            "requests were refused:\n{output}"
        );
        let rate = output
            .lines()
            .find_map(|line| line.strip_prefix("Requests/sec:"));
        Ok(rate.context("wrk gave no rate")?.trim().parse()?)
    }
}

/// Each config key's distribution over each session's last config. DuckDB is told the types, and
/// is spared the check, the events, the tallies and the days.
fn duckdb_query(manifest: &Manifest) -> Result<String> {
    let (mut types, mut histograms) = (Vec::new(), Vec::new());
    for field in &manifest.config {
        let kind = Kind::parse(&field.kind).context("unknown kind")?;
        let scalar = match kind.scalar {
            Scalar::Bool => "BOOLEAN",
            Scalar::Enum => "VARCHAR",
            Scalar::F32 | Scalar::F64 | Scalar::Duration => "DOUBLE",
            _ => "BIGINT",
        };
        let key = &field.key;
        let names = field.was.iter().chain([key]);
        let layers = "[]".repeat(kind.layers.len());
        for name in names.clone() {
            types.push(format!(r#""{name}" {scalar}{layers}"#));
        }
        let value = Vec::from_iter(names.map(|name| format!(r#"config."{name}""#))).join(", ");
        histograms.push(format!(
            r#"to_json(map_values(histogram(coalesce({value})))) AS "{key}""#
        ));
    }
    Ok(format!(
        "SELECT {} FROM (SELECT arg_max(config, seq) AS config FROM read_ndjson('large/*.jsonl', \
         columns = {{session: 'VARCHAR', seq: 'UINTEGER', config: 'STRUCT({})'}}) \
         WHERE config IS NOT NULL GROUP BY session)",
        histograms.join(", "),
        types.join(", ")
    ))
}

/// Fails unless both counted the same, and says for how many keys.
fn compare(ours: &Value, duckdb: &Value) -> Result<usize> {
    let keys = ours["usage"]["keys"].as_array().context("no keys")?;
    let config = Vec::from_iter(keys.iter().filter(|key| key["section"] == "config"));
    for key in &config {
        let name = key["key"].as_str().context("no name")?;
        let values = key["values"].as_array().into_iter().flatten();
        // DuckDB's histogram passes over NULL.
        let values = values.filter(|named| !named["value"].is_null());
        let mut one: Vec<_> = values.map(|named| named["sessions"].as_u64()).collect();
        let counts = duckdb[0][name].as_array().into_iter().flatten();
        let mut other = Vec::from_iter(counts.map(Value::as_u64));
        one.sort_unstable();
        other.sort_unstable();
        ensure!(
            one == other,
            "DuckDB counts `{name}` as {other:?}, not {one:?}"
        );
    }
    Ok(config.len())
}
