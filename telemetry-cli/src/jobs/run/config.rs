//! The format of `job.toml`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use schemars::JsonSchema;
use serde::Deserialize;

use super::environment::variable;
use super::token;

const MAX_BYTES: u64 = 1 << 20;
/// How the message about a missing setting ends.
pub(super) const TURN_OFF: &str = "or set `enabled = false` to run the job alone";

/// The TOML file that `telemetry run --config` reads.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Job")]
pub(crate) struct Config {
    /// `false` runs the job alone, and needs no other key.
    #[serde(default = "yes")]
    pub(super) enabled: bool,
    /// `false` runs the job even if the collector does not start.
    #[serde(default = "yes")]
    pub(super) required: bool,
    /// The folder for all that the run leaves. A relative one starts at the working directory.
    pub(super) job_dir: Option<PathBuf>,
    /// The job's `service.name`.
    pub(super) service_name: Option<String>,
    /// `false` keeps the data in `job_dir` only, and needs no endpoint or token.
    #[serde(default = "yes")]
    pub(super) export: bool,
    /// The base URL of an OTLP/HTTP backend.
    pub(super) endpoint: Option<String>,
    /// The variable that holds the backend's bearer token; empty for a backend without one.
    #[serde(default = "token_env")]
    pub(super) token_env: String,
    /// Resource attributes, stamped as text on all data.
    #[serde(default)]
    pub(super) attributes: BTreeMap<String, Attribute>,
    /// Variables for the job, which win over those that the run sets. They take the placeholders
    /// `{http}`, `{grpc}`, `{job_dir}`, `{run_id}` and `{endpoint}`.
    #[serde(default)]
    pub(super) env: BTreeMap<String, Attribute>,
    /// `true` has the collector make call counts and latencies from spans. The run ends 10 s later.
    #[serde(default)]
    pub(super) span_metrics: bool,
    /// `true` starts every task in one trace.
    #[serde(default)]
    pub(super) one_trace: bool,
    /// `true` writes the job's arguments, which can hold secrets, into `run.json`.
    #[serde(default)]
    pub(super) keep_arguments: bool,
    /// `true` keeps a copy of the job's output in its folder. The job then has no terminal to write to.
    #[serde(default)]
    pub(super) keep_output: bool,
    #[serde(default)]
    pub(super) collector: Collector,
    #[serde(default)]
    pub(super) ports: Ports,
    #[serde(default)]
    pub(super) scrape: Scrape,
}

/// A value, or the table that TOML makes of a dotted key.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text; put its value in quotes")]
pub(super) enum Attribute {
    Text(String),
    Integer(i64),
    Boolean(bool),
    Dotted(BTreeMap<String, Attribute>),
}

/// Which collector runs, and how long it is waited for.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Collector {
    /// `true` runs no collector: the job's OTLP/HTTP and the scraped metrics only go into the folder.
    pub(super) built_in: bool,
    /// The path or name of `otelcol-contrib`, which is the default.
    pub(super) binary: Option<PathBuf>,
    /// Another collector's program and arguments, instead of `binary`.
    pub(super) command: Option<Vec<String>>,
    /// How to tell that `command` is ready: `http://HOST:PORT/PATH` or `tcp://HOST:PORT`. The
    /// default is that the OTLP/HTTP port takes a connection.
    pub(super) health: Option<String>,
    /// More variables for the collector.
    pub(super) env: BTreeMap<String, String>,
    /// The address to take OTLP on. The default is loopback. Where Slurm puts the job on other
    /// nodes, it is the address from which this machine reaches those nodes.
    pub(super) listen: Option<IpAddr>,
    /// How long the collector may take to become healthy; 300 by default.
    pub(super) health_timeout_s: Option<Seconds>,
    /// How long a process has between SIGTERM and SIGKILL; 30 by default.
    pub(super) stop_timeout_s: Option<Seconds>,
}

/// The ports that the run listens on. Each is a free one by default, and if it is 0.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Ports {
    /// OTLP over gRPC.
    pub(super) grpc: u16,
    /// OTLP over HTTP.
    pub(super) http: u16,
    /// The collector's health check.
    pub(super) health: u16,
    /// Where the tasks of `srun telemetry run` find the first one. Without it and
    /// `TELEMETRY_JOB_TOKEN`, they learn both from a file in the job's folder.
    pub(super) tasks: u16,
}

/// The Prometheus endpoints to scrape.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Scrape {
    /// The time between scrapes; by default 1 s at first, and 15 s after a quarter of an hour.
    pub(super) interval_s: Option<Seconds>,
    /// Scrape dcgm-exporter on each node; `true` is port 9400.
    pub(super) dcgm_exporter: Option<Exporter>,
    /// Scrape node_exporter on each node; `true` is port 9100.
    pub(super) node_exporter: Option<Exporter>,
    pub(super) services: Vec<Service>,
}

/// On, off, or on at another port.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a port")]
pub(super) enum Exporter {
    On(bool),
    Port(NonZeroU16),
}

/// One of the job's own services.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Service {
    /// The scrape job's name, which its metrics get as `service.name`.
    pub(super) name: String,
    pub(super) port: NonZeroU16,
    #[serde(default = "metrics_path")]
    pub(super) path: String,
    /// The default is each of the job's nodes.
    #[serde(default)]
    pub(super) hosts: Vec<String>,
}

/// Seconds, from 0.001 to a day.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(extend("minimum" = 0.001, "maximum" = 86_400))]
pub(super) struct Seconds(pub(super) Duration);

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        let valid = (0.001..=86_400.0).contains(&seconds);
        let milliseconds = (seconds * 1000.0).round() as u64;
        let duration = valid.then_some(Self(Duration::from_millis(milliseconds)));
        duration.ok_or("expected seconds, from 0.001 to 86400")
    }
}

fn yes() -> bool {
    true
}

fn token_env() -> String {
    token::VARIABLE.to_owned()
}

fn metrics_path() -> String {
    "/metrics".to_owned()
}

impl Service {
    pub(super) fn on_each_node(name: &str, port: NonZeroU16) -> Self {
        Self {
            name: name.to_owned(),
            port,
            path: metrics_path(),
            hosts: Vec::new(),
        }
    }
}

impl Collector {
    /// Whether the user's own command, or one of its variables, holds this text.
    pub(super) fn mentions(&self, text: &str) -> bool {
        let mut words = self.command.iter().flatten().chain(self.env.values());
        words.any(|word| word.contains(text))
    }

    /// Whether the collector runs on the `collector.yaml` that this program writes.
    pub(super) fn takes_our_config(&self) -> bool {
        self.command.is_none() || self.mentions("{config}")
    }

    pub(super) fn asks_for_job_token(&self) -> bool {
        self.takes_our_config() || self.mentions(token::JOB_REFERENCE)
    }
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let mut text = String::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text))
            .with_context(|| format!("cannot read {}", path.display()))?;
        if text.len() as u64 > MAX_BYTES {
            bail!("{} is past the limit of 1 MiB", path.display());
        }
        // The parser's own report quotes the line, which may hold a token that was pasted in.
        toml::from_str(&text).map_err(|error| {
            let place = place(&text, error.span().map_or(0, |span| span.start));
            let message = match place.ends_with("`token_env`") {
                true => "expected the name of a variable, in quotes".to_owned(),
                false => token::without(token::VARIABLE, error.message()),
            };
            anyhow!("{}:{place}: {message}", path.display())
        })
    }

    /// The config of a run without `--config`: a new folder, and no collector to install.
    pub(super) fn without_file(program: &OsStr) -> Self {
        let text = "export = false\ncollector.built_in = true";
        let name = Path::new(program).file_name().unwrap_or(program);
        Self {
            service_name: variable("OTEL_SERVICE_NAME").or(Some(name.display().to_string())),
            ..toml::from_str(text).expect("these keys are valid")
        }
    }

    /// Whether `env` tells the job where the collector takes gRPC.
    pub(super) fn uses_grpc(&self) -> bool {
        (self.env.values())
            .any(|value| matches!(value, Attribute::Text(text) if text.contains("{grpc}")))
    }

    /// Whether the job can know the port for gRPC at all.
    pub(super) fn offers_grpc(&self) -> bool {
        self.uses_grpc() || self.ports.grpc != 0
    }

    pub(super) fn stop_timeout(&self) -> Duration {
        or_default(self.collector.stop_timeout_s, 30)
    }

    pub(super) fn health_timeout(&self) -> Duration {
        or_default(self.collector.health_timeout_s, 300)
    }
}

fn or_default(setting: Option<Seconds>, default: u64) -> Duration {
    setting.map_or(Duration::from_secs(default), |seconds| seconds.0)
}

/// The line at this offset, and its key if the offset is in the value.
fn place(text: &str, offset: usize) -> String {
    let before = text.get(..offset).unwrap_or_default();
    let number = before.split('\n').count();
    let line = before.rsplit('\n').next().unwrap_or_default();
    match line.split_once('=') {
        Some((key, _)) => format!("{number}: `{}`", key.trim()),
        None => number.to_string(),
    }
}
