//! `telemetry requests` and `telemetry devices`, and the library that writes the rows.

mod check;
#[cfg(unix)]
mod devices;
mod folder;
mod rules;
mod summary;
