//! The reporter, as real child processes with a scrubbed environment show it.

#![cfg(target_os = "linux")]

mod commands;
mod consent;
mod delivery;
mod deployment;
mod endings;
mod events;
mod harmless;
mod https;
mod inspect;
mod otlp;
mod process;
mod proxies;
mod reports;
mod reviewed;
mod warning;

use std::sync::LazyLock;

use serde_json::Value;
use telemetry_tests::reporting::host::{Ended, Host};
use telemetry_tests::reporting::listed::Listed;

static LISTED: LazyLock<Listed> = LazyLock::new(|| {
    let host = host();
    host.run("generate");
    Listed::by(host.home().join("telemetry/manifest.json"))
});

fn host() -> Host {
    Host::new(env!("CARGO_BIN_EXE_reporter-host"))
}

/// What the host's own sink was given.
fn sunk(ended: &Ended) -> Vec<Value> {
    LISTED.reports(
        ended
            .stdout
            .lines()
            .filter_map(|line| line.strip_prefix("sink: ")),
    )
}

/// Side by side, as each case mostly waits.
fn each<T: Sync>(cases: &[T], check: impl Fn(&T) + Sync) {
    std::thread::scope(|scope| {
        for case in cases {
            scope.spawn(|| check(case));
        }
    });
}
