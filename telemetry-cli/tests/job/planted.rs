//! Writes the folders of made-up jobs. Times are in seconds from the job's start.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Job {
    pub(crate) id: &'static str,
    /// In seconds since 1970.
    pub(crate) began: u64,
    pub(crate) spans: BTreeMap<u32, Vec<Value>>,
    pub(crate) rows: Vec<Value>,
    /// Keys of `run.json` that differ from those of a job which ends well after 12 s.
    pub(crate) ending: Value,
    pub(crate) random: fastrand::Rng,
}

/// What delays the requests that are running at 5 s, by 0.8 s.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stall {
    None,
    /// A span of this name and bucket, outside any request.
    Beside(&'static str, &'static str),
    /// A span of this name and bucket inside one request, which delays no other.
    Inside(&'static str, &'static str),
    /// One of the engine's steps, which run all the time.
    Step,
}

pub(crate) fn attribute(key: &str, value: impl ToString) -> Value {
    json!({"key": key, "value": {"stringValue": value.to_string()}})
}

impl Job {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            id: "a",
            began: 1_790_000_000 + seed * 100,
            spans: BTreeMap::new(),
            rows: Vec::new(),
            ending: json!({}),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    pub(crate) fn nanoseconds(&self, time: f64) -> String {
        (self.began * 1_000_000_000 + (time * 1e9) as u64).to_string()
    }

    /// `kind` is a name and a bucket, which may be empty. With no parent it begins a trace.
    pub(crate) fn span(
        &mut self,
        rank: u32,
        kind: (&str, &str),
        from: f64,
        to: f64,
        parent: &Value,
    ) -> Value {
        let trace = format!("{:032x}", self.random.u128(..));
        let span = json!({
            "traceId": parent["traceId"].as_str().unwrap_or(&trace),
            "spanId": format!("{:016x}", self.random.u64(..)),
            "parentSpanId": parent["spanId"],
            "name": kind.0,
            "startTimeUnixNano": self.nanoseconds(from),
            "endTimeUnixNano": self.nanoseconds(to),
            "attributes": [attribute("goodput.bucket", kind.1)],
        });
        self.spans.entry(rank).or_default().push(span.clone());
        span
    }

    /// A request that ends ok, with the times of its arrival, its first token and its end.
    pub(crate) fn row(&mut self, span: &Value, [arrival, first, end]: [f64; 3], tokens: u32) {
        self.rows.push(json!({
            "schema_version": 1, "trace_id": format!("client-{}", self.rows.len()),
            "otel_trace_id": span["traceId"], "arrival_ts": self.began as f64 + arrival,
            "terminal_state": "ok", "prompt_tokens": 9, "tokens_out": tokens, "total_s": end - arrival,
            "ttft_s": first - arrival, "tpot_s": (end - first) / f64::from(tokens - 1),
        }));
    }

    /// 100 requests in 10 s, three at a time, among spans that always run or do no harm.
    pub(crate) fn server(seed: u64, slowness: f64, stall: Stall) -> Self {
        let (mut job, none) = (Self::new(seed), Value::Null);
        job.span(0, ("serve", ""), 0.0, 12.0, &none);
        job.span(0, ("upload", "overhead"), 3.0, 7.0, &none);
        job.span(0, ("flush", "overhead"), 4.95, 5.15, &none);
        let mut now = 0.0;
        while now < 11.0 {
            let is_long = stall == Stall::Step && (4.995..5.005).contains(&now);
            let end = now + if is_long { 0.81 } else { 0.01 };
            job.span(0, ("engine.step", "productive"), now, end, &none);
            now = end;
        }
        if let Stall::Beside(name, bucket) = stall {
            job.span(0, (name, bucket), 5.0, 5.8, &none);
        }
        for number in 0..100 {
            let is_shared = matches!(stall, Stall::Beside(..) | Stall::Step);
            let is_own = matches!(stall, Stall::Inside(..)) && number == 49;
            let arrival = f64::from(number) * 0.1 + 0.01;
            let start = if is_shared && (5.0..5.8).contains(&arrival) {
                5.8
            } else {
                arrival
            };
            let work = (0.24 + 0.12 * job.random.f64()) * slowness;
            let is_hit = is_own || is_shared && (start..start + work).contains(&5.0);
            let (first, end) = (
                start + work / 5.0,
                start + work + if is_hit { 0.8 } else { 0.0 },
            );
            let request = job.span(0, ("request", ""), arrival, end, &none);
            if start > arrival {
                job.span(0, ("queue", "idle"), arrival, start, &request);
            }
            job.span(0, ("prefill", "productive"), start, first, &request);
            let decode = job.span(0, ("decode", "productive"), first, end, &request);
            if let (Stall::Inside(name, bucket), true) = (stall, is_own) {
                job.span(0, (name, bucket), 5.0, 5.8, &decode);
            }
            job.row(&request, [arrival, first, end], 11);
        }
        job
    }

    /// Four ranks that load, compute, and then wait for each other in this bucket, 40 times.
    pub(crate) fn trainer(seed: u64, waits_in: &str, times: impl Fn(u32) -> [f64; 2]) -> Self {
        let (mut job, none, mut now) = (Self::new(seed), Value::Null, 0.0);
        for _ in 0..40 {
            let ends = [0, 1, 2, 3].map(|rank| {
                let [load, compute] =
                    times(rank).map(|time| time * (0.97 + 0.06 * job.random.f64()));
                job.span(rank, ("load", "overhead"), now, now + load, &none);
                job.span(
                    rank,
                    ("compute", "productive"),
                    now + load,
                    now + load + compute,
                    &none,
                );
                now + load + compute
            });
            now = ends.into_iter().fold(0.0, f64::max) + 0.002;
            for (rank, end) in (0..).zip(ends) {
                job.span(rank, ("all_reduce", waits_in), end, now, &none);
            }
        }
        job
    }

    fn resource(&self, rank: u32) -> Value {
        let size = self.spans.len().max(1);
        json!({"attributes": [
            attribute("job.run_id", self.id), attribute("job.rank", rank), attribute("job.world_size", size),
        ]})
    }

    /// Adds the run to a folder, as `telemetry run` does, with a GPU that rests from 5 s to 6 s.
    pub(crate) fn write(&self, folder: &Path) {
        let append = |name: &str, line: Value| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let file = fs::File::options().create(true).append(true).open(path);
            file.unwrap()
                .write_all(format!("{line}\n").as_bytes())
                .unwrap();
        };
        let _ = fs::rename(folder.join("run.json"), folder.join("run.1.json"));
        let mut record = json!({
            "run_version": 1, "run_id": self.id, "program": "engine", "nodes": ["node1"], "dropped": [],
            "started_ms": self.began * 1000, "ended_ms": self.began * 1000 + 12_000, "exit_code": 0,
        });
        for (key, value) in self.ending.as_object().unwrap() {
            record[key] = value.clone();
        }
        append("run.json", record);
        for (rank, spans) in &self.spans {
            for batch in spans.chunks(512) {
                let spans =
                    json!({"resource": self.resource(*rank), "scopeSpans": [{"spans": batch}]});
                append("otel/traces.jsonl", json!({"resourceSpans": [spans]}));
            }
        }
        let stem = format!("requests/{}", self.began);
        for row in &self.rows {
            append(&format!("{stem}.jsonl"), row.clone());
        }
        if !self.rows.is_empty() {
            append(
                &format!("{stem}.meta.json"),
                json!({
                    "schema_version": 1, "rows_written": self.rows.len(), "rows_dropped": 0, "closed": 1, "run_id": self.id,
                }),
            );
        }
        for second in 1..=12 {
            let point = |figures: Value| {
                let mut point = figures;
                point["startTimeUnixNano"] = self.nanoseconds(0.0).into();
                point["timeUnixNano"] = self.nanoseconds(second as f64).into();
                json!([point])
            };
            let metrics = json!([
                {"name": "tokens", "unit": "{token}", "sum": {"isMonotonic": true, "aggregationTemporality": 2,
                    "dataPoints": point(json!({"asInt": (second * 110).to_string()}))}},
                {"name": "queue.depth", "gauge": {"dataPoints": point(json!({"asDouble": if second == 6 { 8 } else { 1 }}))}},
                {"name": "ttft", "unit": "s", "histogram": {"aggregationTemporality": 2,
                    "dataPoints": point(json!({"count": (second * 10).to_string(), "sum": second as f64 * 0.6}))}},
            ]);
            let metrics =
                json!({"resource": self.resource(0), "scopeMetrics": [{"metrics": metrics}]});
            append("otel/metrics.jsonl", json!({"resourceMetrics": [metrics]}));
            append(
                &format!("devices/node1-{}/samples.jsonl", self.began),
                json!({
                    "ts": self.began + second, "gpu": 0, "gpu_util_pct": if second == 6 { 0 } else { 96 },
                    "memory_used_mib": 1000 + second, "power_w": null, "throttle_reasons": ["gpu_idle", "sw_power_cap"],
                }),
            );
        }
    }

    pub(crate) fn folder(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        self.write(folder.path());
        folder
    }
}
