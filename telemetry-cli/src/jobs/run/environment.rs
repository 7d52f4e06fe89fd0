//! Reads this process's own environment, and encodes values for the job's.

use std::env;
use std::path::PathBuf;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// Holds the run's id, so that a `telemetry run` inside the job starts no collector of its own.
pub(super) const OUTER_RUN: &str = "TELEMETRY_OUTER_RUN";
pub(super) const ROWS_FOLDER: &str = "TELEMETRY_DIR";

/// A variable's trimmed value. An empty variable counts as unset.
pub(super) fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The id and folder of the run whose job this process is part of.
pub(super) fn outer_run() -> Option<(String, PathBuf)> {
    let requests = PathBuf::from(env::var_os(ROWS_FOLDER)?);
    Some((env::var(OUTER_RUN).ok()?, requests.parent()?.to_owned()))
}

/// What would end a key or value in `OTEL_RESOURCE_ATTRIBUTES` or a list of headers.
const RESERVED: &AsciiSet = &CONTROLS
    .add(b'%')
    .add(b',')
    .add(b'=')
    .add(b';')
    .add(b' ')
    .add(b'+');

pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// If a proxy is set, the variables that exempt this host from the proxy.
pub(super) fn no_proxy(host: &str) -> Vec<(&'static str, String)> {
    let either_case = |name: &str| variable(&name.to_lowercase()).or_else(|| variable(name));
    let hosts = match either_case("NO_PROXY") {
        Some(all) if all == "*" => all,
        Some(hosts) => format!("{hosts},{host}"),
        None => host.to_owned(),
    };
    let proxies = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
    match proxies.into_iter().find_map(either_case) {
        Some(_) => vec![("NO_PROXY", hosts.clone()), ("no_proxy", hosts)],
        None => Vec::new(),
    }
}
