//! A host's declarations, and a reader of what it exports.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};
use telemetry_core::Telemetry;
use telemetry_ops::{
    Bucket, Catalog, Counter, Gauge, Group, Histogram, Span, TracingConfig, Wait, testing,
};

#[derive(Telemetry)]
pub(crate) struct Backend {
    #[telemetry(allow = ["triton", "cuda"])]
    pub(crate) backend: &'static str,
}

#[derive(Telemetry)]
#[telemetry(all)]
pub(crate) struct Outcome {
    pub(crate) tokens: u32,
}

pub(crate) static STEPS: Group = Group::new("step", "Steps.");
pub(crate) static KERNELS: Group = Group::new("kernel", "Kernels.");
pub(crate) static RUN: Span = Span::umbrella("run", &STEPS, "A run.");
pub(crate) static STEP: Span = Span::leaf("step", &STEPS, Bucket::Productive, "A step.");
pub(crate) static KERNEL: Span<Backend, Outcome> =
    Span::leaf("kernel", &KERNELS, Bucket::Productive, "A kernel.");
pub(crate) static WAIT: Wait = Wait::new("wait", &STEPS, "A wait.");
pub(crate) static BYTES: Counter<Backend> = Counter::new("bytes", "By", "Bytes.");
pub(crate) static TOKENS: Counter = Counter::new("tokens", "{token}", "Tokens.");
pub(crate) static POWER: Gauge<Backend> = Gauge::new("power", "W", "Power.");
pub(crate) static LATENCY: Histogram = Histogram::new("latency", "s", &[0.1, 1.0], "Latency.");
pub(crate) static CATALOG: Catalog = Catalog::new("host")
    .spans(&[&RUN, &STEP, &KERNEL, &WAIT])
    .metrics(&[&BYTES, &TOKENS, &POWER, &LATENCY]);

pub(crate) const PARENT: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

/// Tracing is one for the process, so tests take turns.
pub(crate) fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn record(work: impl FnOnce()) -> Exported {
    let _turn = turn();
    Exported(testing::record(&CATALOG, work))
}

/// Runs `work` with the file exporter and these keys.
pub(crate) fn record_with(toml: &str, work: impl FnOnce()) -> Exported {
    let (_turn, file) = (turn(), tempfile::NamedTempFile::new().unwrap());
    let tracing = CATALOG.start(&to_file(toml, file.path())).unwrap();
    work();
    assert!(tracing.shutdown().is_empty());
    Exported::read(file.path())
}

pub(crate) fn to_file(toml: &str, path: &Path) -> TracingConfig {
    let mut config: TracingConfig = toml::from_str(toml).unwrap();
    config.file = Some(path.to_owned());
    config
}

/// OTLP JSON Lines.
pub(crate) struct Exported(pub(crate) String);

impl Exported {
    pub(crate) fn read(path: &Path) -> Self {
        Self(std::fs::read_to_string(path).unwrap())
    }

    fn items(&self, path: [&str; 3]) -> Vec<Value> {
        let lines = self
            .0
            .lines()
            .map(|line| serde_json::from_str(line).unwrap());
        path.iter().fold(lines.collect(), |level: Vec<Value>, key| {
            level
                .iter()
                .filter_map(|value| value[key].as_array().cloned())
                .flatten()
                .collect()
        })
    }

    /// In the order in which they ended.
    pub(crate) fn spans(&self) -> Vec<Value> {
        self.items(["resourceSpans", "scopeSpans", "spans"])
    }

    /// Each span as `name<parent`, with the id of a parent that is not here.
    pub(crate) fn tree(&self) -> Vec<String> {
        let spans = self.spans();
        let line = |span: &Value| {
            let parent = spans
                .iter()
                .find(|other| other["spanId"] == span["parentSpanId"]);
            let parent = parent.map_or(&span["parentSpanId"], |parent| &parent["name"]);
            format!(
                "{}<{}",
                span["name"].as_str().unwrap(),
                parent.as_str().unwrap()
            )
        };
        spans.iter().map(line).collect()
    }

    pub(crate) fn buckets(&self) -> Vec<String> {
        let bucket = |span| {
            attributes(span)["goodput.bucket"]
                .as_str()
                .unwrap_or("-")
                .to_owned()
        };
        self.spans().iter().map(bucket).collect()
    }

    pub(crate) fn metric(&self, name: &str) -> Option<Value> {
        let all = self.items(["resourceMetrics", "scopeMetrics", "metrics"]);
        all.into_iter().rfind(|metric| metric["name"] == name)
    }
}

/// An object of plain values. OTLP writes an integer as a string.
pub(crate) fn attributes(owner: &Value) -> Value {
    fn plain(typed: &Value) -> Value {
        let (kind, value) = typed.as_object().unwrap().iter().next().unwrap();
        match kind.as_str() {
            "intValue" => value.as_str().unwrap().parse::<i64>().unwrap().into(),
            "arrayValue" => value["values"]
                .as_array()
                .unwrap()
                .iter()
                .map(plain)
                .collect(),
            _ => value.clone(),
        }
    }
    let all = owner["attributes"].as_array().unwrap().iter();
    let pairs = all.map(|one| {
        (
            one["key"].as_str().unwrap().to_owned(),
            plain(&one["value"]),
        )
    });
    pairs.collect::<Map<_, _>>().into()
}
