//! How the time, memory and page of `telemetry job` grow with a server's spans.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use super::measure;

const SPANS: u64 = 1_000_000;
/// A request, and its 19 steps.
const SPANS_A_REQUEST: u64 = 20;
const RUNS: usize = 5;
const START: u64 = 1_790_000_000_000_000_000;

pub(super) fn run(root: &Path) -> Result<()> {
    let telemetry = measure::release_build(root, "jobs")?;
    let scratch = tempfile::tempdir_in(root.join("target"))?;
    let sizes = [SPANS / 10, SPANS];
    let mut runs = [Vec::new(), Vec::new()];
    for spans in sizes {
        write(&scratch.path().join(spans.to_string()), spans)?;
    }
    // In turns, so that a busy spell of the machine slows both alike.
    for _ in 0..RUNS {
        for (spans, runs) in sizes.iter().zip(&mut runs) {
            let words = ["job", &spans.to_string(), "--format", "html"];
            let run = measure::run(scratch.path(), &telemetry, &words)?;
            let page = String::from_utf8_lossy(&run.stdout);
            ensure!(page.contains("cause is compact"), "the stall was not found");
            runs.push(run);
        }
    }
    println!("\n| Spans | Seconds | Peak MB | Page, kB |\n|---|---|---|---|");
    for (spans, runs) in sizes.iter().zip(&mut runs) {
        runs.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        let (seconds, megabytes) = (runs[0].seconds, runs[0].megabytes);
        let page = runs[0].stdout.len() / 1000;
        println!("| {spans} | {seconds:.2} | {megabytes:.0} | {page} |");
    }
    let ratio = runs[1][0].seconds / runs[0][0].seconds;
    println!("\nFastest of {RUNS} runs. Ten times the spans take {ratio:.1} times as long.");
    Ok(())
}

/// A request comes every 20 ms and takes 190 ms. One of them is stalled for a second.
fn write(folder: &Path, spans: u64) -> Result<()> {
    fs::create_dir_all(folder.join("otel"))?;
    fs::create_dir_all(folder.join("requests"))?;
    let create = |name: &str| File::create(folder.join(name)).map(BufWriter::new);
    let (mut traces, mut rows) = (create("otel/traces.jsonl")?, create("requests/rows.jsonl")?);
    let requests = spans / SPANS_A_REQUEST;
    for number in 0..requests {
        let (arrival, trace) = (number * 20, format!("{:032x}", number + 1));
        let span = |id: u64, name: &str, bucket: &str, from: u64, to: u64| {
            let [from, to] = [from, to].map(|ms| (START + (arrival + ms) * 1_000_000).to_string());
            json!({
                "traceId": trace, "spanId": format!("{id:016x}"), "name": name,
                "parentSpanId": if id > 1 { "0000000000000001" } else { "" },
                "startTimeUnixNano": from, "endTimeUnixNano": to,
                "attributes": [{"key": "goodput.bucket", "value": {"stringValue": bucket}}],
            })
        };
        let total = if number == requests / 2 { 1190 } else { 190 };
        let mut batch = vec![span(1, "request", "", 0, total)];
        batch.extend((0..19).map(|at| span(at + 2, "decode", "productive", at * 10, at * 10 + 10)));
        batch.extend((total > 190).then(|| span(21, "compact", "overhead", 190, total)));
        let request = json!({"resourceSpans": [{"scopeSpans": [{"spans": batch}]}]});
        writeln!(traces, "{request}")?;
        let total_s = total as f64 / 1e3;
        let row = json!({
            "schema_version": 1, "trace_id": number.to_string(), "otel_trace_id": trace,
            "arrival_ts": START as f64 / 1e9 + arrival as f64 / 1e3, "terminal_state": "ok",
            "prompt_tokens": 9, "tokens_out": 19, "total_s": total_s, "ttft_s": 0.01, "tpot_s": (total_s - 0.01) / 18.0,
        });
        writeln!(rows, "{row}")?;
    }
    let meta =
        json!({"schema_version": 1, "rows_written": requests, "rows_dropped": 0, "closed": 1});
    fs::write(folder.join("requests/rows.meta.json"), meta.to_string())?;
    let record = json!({"run_version": 1, "run_id": "a", "program": "server", "nodes": [], "dropped": [], "started_ms": START / 1_000_000});
    fs::write(folder.join("run.json"), record.to_string())?;
    Ok(traces.flush().and(rows.flush())?)
}
