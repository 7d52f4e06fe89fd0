//! Reads the GPUs through `nvidia-smi`.

use anyhow::{Result, ensure};

use super::program;
use super::sample::{CELLS, Reading};
use super::stop::StopFlag;

/// Names from `nvidia-smi --help-query-gpu`, in the order of [`Reading`].
const FIELDS: [&str; CELLS] = [
    "index",
    "uuid",
    "utilization.gpu",
    "utilization.memory",
    "memory.used",
    "memory.total",
    "power.draw",
    "enforced.power.limit",
    "clocks.sm",
    "clocks.mem",
    "temperature.gpu",
    // Newer drivers call it `clocks_event_reasons.active`, and still know this name.
    "clocks_throttle_reasons.active",
];

pub(super) fn read(stop: &StopFlag) -> Result<Vec<Reading>> {
    let query = format!("--query-gpu={}", FIELDS.join(","));
    let arguments = [&query, "--format=csv,noheader,nounits"];
    let table = program::output("nvidia-smi", &arguments, stop)?;
    // Warnings about one GPU stand between the rows of the others.
    let reading =
        |row: &str| Reading::from_cells(&row.split(',').map(str::trim).collect::<Vec<_>>());
    let readings: Vec<Reading> = table.lines().filter_map(reading).collect();
    let said = program::excerpt(&table);
    ensure!(!readings.is_empty(), "it shows no GPU, but {said:?}");
    Ok(readings)
}
