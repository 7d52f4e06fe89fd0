//! A snapshot of the environment variables that set-up reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::SetupError;

/// A launcher's config for its child, as JSON.
pub(super) const LAUNCHER_CONFIG: &str = "TELEMETRY_TRACING";
pub(super) const FILE: &str = "TELEMETRY_TRACING_FILE";
pub(super) const GROUPS: &str = "TELEMETRY_SPAN_GROUPS";
pub(super) const TRACEPARENT: &str = "TRACEPARENT";
pub(super) const DISABLED: &str = "OTEL_SDK_DISABLED";
pub(super) const SERVICE_NAME: &str = "OTEL_SERVICE_NAME";
pub(super) const RESOURCE: &str = "OTEL_RESOURCE_ATTRIBUTES";
pub(super) const SAMPLER: &str = "OTEL_TRACES_SAMPLER";
pub(super) const SAMPLER_ARG: &str = "OTEL_TRACES_SAMPLER_ARG";
pub(super) const QUEUE_SIZE: &str = "OTEL_BSP_MAX_QUEUE_SIZE";
pub(super) const BATCH_SIZE: &str = "OTEL_BSP_MAX_EXPORT_BATCH_SIZE";
pub(super) const SPAN_DELAY: &str = "OTEL_BSP_SCHEDULE_DELAY";
pub(super) const METRIC_INTERVAL: &str = "OTEL_METRIC_EXPORT_INTERVAL";
pub(super) const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";

/// The variables of rank and world size, for torchrun, Open MPI, other MPIs and Slurm. A launcher
/// that runs inside another comes first. A batch script has `SLURM_NTASKS` too, but is one process.
pub(super) const RANKS: [(&str, &str); 5] = [
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMIX_RANK", "PMIX_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];

/// The variables of one signal. Where there are two, the first wins.
pub(super) struct Signal {
    pub(super) path: &'static str,
    pub(super) exporter: &'static str,
    pub(super) endpoint: &'static str,
    pub(super) protocol: [&'static str; 2],
    pub(super) timeout: [&'static str; 2],
    pub(super) certificate: [&'static str; 2],
    pub(super) compression: [&'static str; 2],
    /// Headers can hold secrets, so these two variables are left out of the snapshot.
    pub(super) headers: [&'static str; 2],
}

macro_rules! signal {
    ($name:literal, $path:literal) => {
        Signal {
            path: $path,
            exporter: concat!("OTEL_", $name, "_EXPORTER"),
            endpoint: signal!($name "ENDPOINT")[0],
            protocol: signal!($name "PROTOCOL"),
            timeout: signal!($name "TIMEOUT"),
            certificate: signal!($name "CERTIFICATE"),
            compression: signal!($name "COMPRESSION"),
            headers: signal!($name "HEADERS"),
        }
    };
    ($name:literal $option:literal) => {
        [
            concat!("OTEL_EXPORTER_OTLP_", $name, "_", $option),
            concat!("OTEL_EXPORTER_OTLP_", $option),
        ]
    };
}

pub(super) const TRACES: Signal = signal!("TRACES", "/v1/traces");
pub(super) const METRICS: Signal = signal!("METRICS", "/v1/metrics");

/// It has no `Debug`, since an endpoint can hold a secret. It never holds headers.
#[derive(Default)]
pub(super) struct Variables(BTreeMap<&'static str, String>);

impl Variables {
    pub(super) fn of_process() -> Self {
        Self::read(|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()))
    }

    /// Surrounding spaces are dropped, and an empty variable is unset.
    pub(super) fn read(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let own = [
            LAUNCHER_CONFIG,
            TRACEPARENT,
            DISABLED,
            SERVICE_NAME,
            RESOURCE,
        ];
        let ranks = RANKS.into_iter().flat_map(<[_; 2]>::from);
        let names = Self::of_job().chain(own).chain(ranks);
        let values = names.filter_map(|name| Some((name, lookup(name)?.trim().to_owned())));
        Self(values.filter(|(_, value)| !value.is_empty()).collect())
    }

    /// The variables that are the same for every process of a job.
    pub(super) fn of_job() -> impl Iterator<Item = &'static str> {
        let of_signals = [TRACES, METRICS].into_iter().flat_map(|signal| {
            let own = [signal.exporter, signal.endpoint];
            [
                own,
                signal.protocol,
                signal.timeout,
                signal.certificate,
                signal.compression,
            ]
        });
        let shared = [FILE, GROUPS, SAMPLER, SAMPLER_ARG, ENDPOINT];
        let of_batching = [QUEUE_SIZE, BATCH_SIZE, SPAN_DELAY, METRIC_INTERVAL];
        let shared = shared.into_iter().chain(of_batching);
        shared.chain(of_signals.flatten())
    }

    /// Makes each path absolute, since a child may start in another folder.
    pub(super) fn make_paths_absolute(&mut self) -> Result<(), SetupError> {
        let certificates = [TRACES.certificate, METRICS.certificate].concat();
        let certificates = certificates.into_iter().map(|name| ("endpoint", name));
        for (key, name) in certificates.chain([("file", FILE)]) {
            if let Some(text) = self.0.get_mut(name) {
                let path =
                    absolute_path(key, Path::new(text)).map_err(|error| error.set_by(name))?;
                if let Some(path) = path.to_str() {
                    path.clone_into(text);
                }
            }
        }
        Ok(())
    }

    pub(super) fn unset(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The first of these that is set, with its name.
    pub(super) fn first(&self, names: &[&'static str]) -> Option<(&str, &'static str)> {
        names.iter().find_map(|&name| Some((self.get(name)?, name)))
    }
}

/// The absolute form of a path that the operator gave for `key`.
pub(super) fn absolute_path(key: &'static str, path: &Path) -> Result<PathBuf, SetupError> {
    if path.starts_with("~") {
        let problem = "only a shell expands `~`; write the whole path";
        return Err(SetupError::new(key, problem));
    }
    std::path::absolute(path).map_err(|error| SetupError::new(key, error.to_string()))
}
