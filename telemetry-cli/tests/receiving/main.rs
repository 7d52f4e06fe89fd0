//! `telemetry receive`, `validate`, `report` and `sql`, on real reports.

mod check;
mod host;
#[cfg(unix)]
mod receive;
mod report;
mod stored;
