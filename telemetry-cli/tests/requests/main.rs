//! `telemetry requests` and `telemetry devices`, and the library that writes the rows.

mod check;
mod columns;
#[cfg(unix)]
mod devices;
mod folder;
mod frozen;
mod guard;
#[cfg(unix)]
mod losses;
mod rules;
mod summary;
