//! Reads what a job left, for all the commands that answer from it.
//!
//! `runs` finds a run, and `filter` tells that run's data from other data. `otlp` and `rows` parse
//! the files. `spans`, `metrics` and `series` hold the data in memory.

pub(super) mod filter;
pub(super) mod metrics;
pub(super) mod otlp;
pub(super) mod rows;
pub(super) mod runs;
pub(super) mod series;
pub(super) mod spans;
