//! Counts what became of reports, for Prometheus. No label comes from a request.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hyper::StatusCode;

use super::releases::Releases;
use telemetry_format::check::Reason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Stored,
    Malformed,
    TooSlow,
    TooLarge,
    Waiting,
    Undeclared,
    NotStored,
    OverQuota,
    Compressed,
}

/// In the order of [`Fate`].
const FATES: [(&str, StatusCode); 9] = [
    ("stored", StatusCode::NO_CONTENT),
    ("malformed", StatusCode::BAD_REQUEST),
    ("too_slow", StatusCode::REQUEST_TIMEOUT),
    ("too_large", StatusCode::PAYLOAD_TOO_LARGE),
    ("unknown_manifest", StatusCode::ACCEPTED),
    ("undeclared", StatusCode::UNPROCESSABLE_ENTITY),
    ("not_stored", StatusCode::SERVICE_UNAVAILABLE),
    ("over_quota", StatusCode::TOO_MANY_REQUESTS),
    ("compressed", StatusCode::UNSUPPORTED_MEDIA_TYPE),
];

impl Fate {
    pub(super) fn status(self) -> StatusCode {
        FATES[self as usize].1
    }
}

impl From<Reason> for Fate {
    fn from(reason: Reason) -> Self {
        match reason {
            Reason::TooLarge => Self::TooLarge,
            Reason::NotJson | Reason::Malformed => Self::Malformed,
            Reason::UnknownManifest | Reason::Undeclared => Self::Undeclared,
        }
    }
}

#[derive(Default)]
pub(super) struct Metrics {
    outcomes: [AtomicU64; FATES.len()],
    pub(super) stored_bytes: AtomicU64,
    pub(super) connections: AtomicU64,
    pub(super) displaced: AtomicU64,
}

impl Metrics {
    pub(super) fn count(&self, outcome: Fate, reports: usize) {
        self.outcomes[outcome as usize].fetch_add(reports as u64, Relaxed);
    }

    /// Prometheus's text format.
    pub(super) fn text(&self, releases: &Releases, daily_quota: u64) -> String {
        let mut text = heading("reports_total", "Reports, by what became of them.");
        for ((outcome, _), count) in FATES.iter().zip(&self.outcomes) {
            let count = count.load(Relaxed);
            text += &format!("{PREFIX}reports_total{{outcome=\"{outcome}\"}} {count}\n");
        }
        let mut add = |name, help, value: u64| {
            text += &format!("{}{PREFIX}{name} {value}\n", heading(name, help));
        };
        add(
            "stored_bytes_total",
            "Bytes appended to the files.",
            self.stored_bytes.load(Relaxed),
        );
        add(
            "daily_quota_bytes",
            "The size at which a day's file is full.",
            daily_quota,
        );
        add(
            "connections",
            "Connections that are open.",
            self.connections.load(Relaxed),
        );
        add(
            "displaced_connections_total",
            "Idle connections that were closed for new ones.",
            self.displaced.load(Relaxed),
        );
        add(
            "manifests",
            "Manifests that reports are checked against.",
            releases.count() as u64,
        );
        add(
            "manifests_stale",
            "1 if a manifest could not be read the last time.",
            releases.is_stale().into(),
        );
        text
    }
}

const PREFIX: &str = "telemetry_receiver_";

fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") {
        "counter"
    } else {
        "gauge"
    };
    format!("# HELP {PREFIX}{name} {help}\n# TYPE {PREFIX}{name} {kind}\n")
}
