//! Reads the GPUs through `dcgmi dmon`.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::program;
use super::sample::{Activity, CELLS, Reading};
use super::stop::StopFlag;

/// Ids from DCGM's `dcgm_fields.h`, in the order of [`Reading`] after the GPU's number.
const FIELDS: [&str; CELLS - 1] = [
    "54",  // DCGM_FI_DEV_UUID
    "203", // DCGM_FI_DEV_GPU_UTIL
    "204", // DCGM_FI_DEV_MEM_COPY_UTIL
    "252", // DCGM_FI_DEV_FB_USED
    "250", // DCGM_FI_DEV_FB_TOTAL
    "155", // DCGM_FI_DEV_POWER_USAGE
    "164", // DCGM_FI_DEV_ENFORCED_POWER_LIMIT
    "100", // DCGM_FI_DEV_SM_CLOCK
    "101", // DCGM_FI_DEV_MEM_CLOCK
    "150", // DCGM_FI_DEV_GPU_TEMP
    "112", // DCGM_FI_DEV_CLOCKS_EVENT_REASONS
];

/// `DCGM_FI_PROF_` `SM_ACTIVE`, `PIPE_TENSOR_ACTIVE` and `DRAM_ACTIVE`. Each is an average over an
/// interval of at least 100 ms, so the first rows have no value yet.
const ACTIVITY: [&str; 7] = ["dmon", "-e", "1002,1004,1005", "-d", "200", "-c", "3"];

/// On a GPU without profiling fields, any command that names such a field fails. So those fields
/// have a command of their own, which is not run again if it fails the first time.
pub(super) fn reader(with_activity: bool, stop: StopFlag) -> impl Fn() -> Result<Vec<Reading>> {
    let has_activity = OnceCell::new();
    move || {
        let is_asked = with_activity && has_activity.get() != Some(&false);
        let table = is_asked.then(|| program::output("dcgmi", &ACTIVITY, &stop).ok());
        let activities = activities(&table.flatten().unwrap_or_default());
        has_activity.get_or_init(|| !activities.is_empty());

        let arguments = ["dmon", "-e", &FIELDS.join(","), "-c", "1"];
        let table = program::output("dcgmi", &arguments, &stop)?;
        let reading = |cells: Vec<&str>| {
            let row = program::excerpt(&cells.join(" "));
            let odd = || format!("`dcgmi` printed an odd row: {row}");
            let mut reading = Reading::from_cells(&cells).with_context(odd)?;
            reading.activity = activities.get(&reading.gpu).copied().unwrap_or_default();
            Ok(reading)
        };
        rows(&table).map(reading).collect()
    }
}

/// The last value of each field, by GPU.
fn activities(table: &str) -> BTreeMap<u32, Activity> {
    let mut all = BTreeMap::<u32, Activity>::new();
    let share = |cell: &str| {
        cell.parse()
            .ok()
            .filter(|share| (0.0..=1.0).contains(share))
    };
    for cells in rows(table) {
        if let [gpu, sm, tensor, dram] = cells[..]
            && let Ok(gpu) = gpu.parse()
        {
            let last = all.entry(gpu).or_default();
            last.sm_active = share(sm).or(last.sm_active);
            last.tensor_active = share(tensor).or(last.tensor_active);
            last.dram_active = share(dram).or(last.dram_active);
        }
    }
    all
}

/// The cells of each GPU's row. The other lines are headings, and MIG instances such as `GPU-I 0`.
fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    let rows = table
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("GPU "));
    rows.map(|row| row.split_whitespace().collect())
}
