//! Reads this process's own environment, and encodes values for the job's.

use std::env;
use std::path::PathBuf;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// Tells a `telemetry run` inside the job that the collector is seen to, and under which run id.
pub(super) const NESTED: &str = "TELEMETRY_OUTER_RUN";
pub(super) const REQUESTS: &str = "TELEMETRY_DIR";

/// A variable of ours without the space around it; an empty one is unset.
pub(super) fn variable(name: &str) -> Option<String> {
    let value = env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The id and folder of the run whose job this process is part of.
pub(super) fn outer_run() -> Option<(String, PathBuf)> {
    let requests = PathBuf::from(env::var_os(REQUESTS)?);
    Some((env::var(NESTED).ok()?, requests.parent()?.to_owned()))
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

/// Where a proxy is set, the variables that lead around it to this host too.
pub(super) fn no_proxy(host: &str) -> Vec<(&'static str, String)> {
    let either_case = |name: &str| variable(&name.to_lowercase()).or_else(|| variable(name));
    let hosts = match either_case("NO_PROXY") {
        Some(all) if all == "*" => all,
        Some(hosts) => format!("{hosts},{host}"),
        None => host.to_owned(),
    };
    match ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
        .into_iter()
        .find_map(either_case)
    {
        Some(_) => vec![("NO_PROXY", hosts.clone()), ("no_proxy", hosts)],
        None => Vec::new(),
    }
}
