//! Renders the config of `otelcol-contrib`.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::custom::Placeholders;
use crate::jobs::run::config::Config;
use crate::jobs::run::folder::DataKind;
use crate::jobs::run::identity::Identity;
use crate::jobs::run::receiver::{MAX_BYTES, OWN_METRICS_PATH};
use crate::jobs::run::token;

/// Newer Collectors call it `otlp_http` and keep this name as an alias; older ones know no other.
pub(super) const BACKEND: &str = "otlphttp";
/// Posts to the run's receiver. The file exporters of two runs would mix their lines in one folder.
pub(super) const FOLDER: &str = "otlphttp/folder";

/// How often the Collector reports `span_metrics`. It makes no last report when it stops, and its
/// first report of a count is always 0.
pub(super) const SPAN_METRICS_INTERVAL: Duration = Duration::from_secs(5);
/// Like [`BACKEND`], the name that old and new Collectors both know.
const SPAN_METRICS: &str = "spanmetrics";
const GUARD: &str = "bearertokenauth";

/// The config is JSON, which is YAML too, and in which no text can pass for a date or a number.
pub(super) fn render(
    config: &Config,
    identity: &Identity,
    run: &Placeholders,
    health_path: &str,
) -> String {
    let mut exporters = json!({ FOLDER: { "endpoint": run.files, "compression": "none", "retry_on_failure": { "enabled": false } } });
    let mut destinations = vec![FOLDER];
    if let Some(url) = &run.backend.url {
        exporters[BACKEND] = json!({ "endpoint": literal(url) });
        destinations.push(BACKEND);
    }
    if run.backend.token.is_some() {
        exporters[BACKEND]["headers"] =
            json!({ "Authorization": format!("Bearer {}", token::REFERENCE) });
    }
    let listen = |address| json!({ "endpoint": address, "auth": { "authenticator": GUARD } });
    let stamps = identity.attributes.iter();
    let stamps = stamps.map(|(key, value)| stamp("upsert", key, value));
    // A process or scrape target that has a name of its own keeps it.
    let stamps = stamps.chain([stamp("insert", "service.name", &identity.service_name)]);
    let pipeline = json!({ "receivers": ["otlp"], "processors": ["resource", "batch"], "exporters": destinations });
    let mut document = json!({
        "extensions": {
            "health_check": { "endpoint": run.addresses.health, "path": health_path },
            GUARD: { "token": token::JOB_REFERENCE },
        },
        "receivers": { "otlp": { "protocols": {
            "grpc": listen(run.addresses.grpc),
            "http": listen(run.addresses.http),
        } } },
        "processors": { "batch": {}, "resource": { "attributes": Value::from_iter(stamps) } },
        "exporters": exporters,
        "service": {
            "extensions": ["health_check", GUARD],
            "pipelines": Value::from_iter(DataKind::ALL.map(|kind| (kind.name(), pipeline.clone()))),
            "telemetry": {
                // Dropped data is counted from the log, which must leave no line out.
                "logs": { "sampling": { "enabled": false }, "disable_stacktrace": true },
                // Its own metrics would take port 8888, which two jobs on a node cannot share.
                "metrics": { "level": "none" },
            },
        },
    });
    // With its own limits, the Collector would refuse batches that the run's receiver takes.
    let protocols = &mut document["receivers"]["otlp"]["protocols"];
    protocols["grpc"]["max_recv_msg_size_mib"] = json!(MAX_BYTES >> 20);
    protocols["http"]["max_request_body_size"] = json!(MAX_BYTES);
    if config.offers_grpc() {
        // Only the Collector's own metrics count the calls that it refuses. It posts them as it stops.
        let endpoint = format!("{}{OWN_METRICS_PATH}/v1/metrics", run.files);
        let exporter = json!({ "otlp": { "protocol": "http/protobuf", "endpoint": endpoint } });
        document["service"]["telemetry"]["metrics"] =
            json!({ "level": "detailed", "readers": [{ "periodic": { "exporter": exporter } }] });
    }
    if config.span_metrics {
        let interval = format!("{}s", SPAN_METRICS_INTERVAL.as_secs());
        document["connectors"][SPAN_METRICS] = json!({ "metrics_flush_interval": interval });
        let pipelines = &mut document["service"]["pipelines"];
        pipelines["metrics"]["receivers"] = json!(["otlp", SPAN_METRICS]);
        // With no batching, a span is counted by the time that its sender has an answer.
        pipelines["traces/counted"] = json!({ "receivers": ["otlp"], "processors": ["resource"], "exporters": [SPAN_METRICS] });
    }
    // YAML refuses some characters that JSON leaves bare, and takes others for line breaks.
    let escape = |letter: char| match letter {
        '\u{7f}'..='\u{ffff}' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.into(),
    };
    format!("{document:#}\n").chars().map(escape).collect()
}

fn stamp(action: &str, key: &str, value: &str) -> Value {
    json!({ "action": action, "key": literal(key), "value": literal(value) })
}

/// The Collector expands `${...}` in every value, and reads `$$` as `$`.
fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

pub(super) fn config_arguments(file: &Path) -> [String; 2] {
    let file = file.display().to_string();
    // The Collector takes what comes before a colon for a scheme.
    let scheme = if file.contains(':') { "file:" } else { "" };
    ["--config".to_owned(), format!("{scheme}{file}")]
}
