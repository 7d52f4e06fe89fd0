//! Reads the samples of `telemetry devices`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::jobs::read::filter::RunFilter;
use crate::jobs::read::series::{Aggregation, Series};
use crate::lines::Lines;

/// The name and unit of each of [`Gpu::series`].
pub(super) const FIGURES: [(&str, &str); 3] = [("busy", "%"), ("memory", "MiB"), ("power", "W")];

#[derive(Deserialize)]
struct Sample {
    ts: f64,
    gpu: u32,
    gpu_util_pct: Option<f64>,
    memory_used_mib: Option<f64>,
    power_w: Option<f64>,
    throttle_reasons: Option<Vec<String>>,
}

/// One GPU during the run. A figure that it does not give is null.
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Gpu {
    pub(super) node: String,
    pub(super) gpu: u32,
    pub(super) samples: usize,
    pub(super) mean_util_pct: Option<f64>,
    pub(super) peak_memory_mib: Option<f64>,
    pub(super) mean_power_w: Option<f64>,
    /// Each reason for which its clocks were held down in some sample, other than being idle.
    pub(super) throttle_reasons: BTreeSet<String>,
    #[serde(skip)]
    pub(super) series: [Series; 3],
}

/// Adds the GPUs of one folder, such as `devices/NODE-1`. Broken lines give an error, but only
/// after the other lines have been added.
pub(super) fn read(folder: &Path, run: &mut RunFilter, gpus: &mut Vec<Gpu>) -> Result<()> {
    let path = folder.join("samples.jsonl");
    let (mut lines, mut broken) = (Lines::open(&path, 1 << 20)?, 0);
    let mut by_gpu = BTreeMap::<u32, Vec<Sample>>::new();
    let time = |sample: &Sample| (sample.ts * 1e9) as u64;
    while let Some(line) = lines.next()? {
        match serde_json::from_slice(line.bytes.unwrap_or_default()) {
            Ok(sample) if !run.admits(None, Some(time(&sample))) => {}
            Ok(sample) => by_gpu.entry(sample.gpu).or_default().push(sample),
            Err(_) => broken += 1,
        }
    }
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let node = name.rsplit_once('-').map_or(&*name, |(node, _)| node);
    for (gpu, samples) in by_gpu {
        let mut series = FIGURES.map(|_| Series::new(Aggregation::Mean));
        let (mut reasons, mut before) = (BTreeSet::new(), time(&samples[0]));
        for sample in &samples {
            let figures = [sample.gpu_util_pct, sample.memory_used_mib, sample.power_w];
            for (series, figure) in series.iter_mut().zip(figures) {
                if let Some(value) = figure {
                    series.add((before, time(sample)), value, 1.0);
                }
            }
            reasons.extend(sample.throttle_reasons.iter().flatten().cloned());
            before = time(sample);
        }
        reasons.remove("gpu_idle");
        let [busy, memory, power] = &series;
        gpus.push(Gpu {
            node: node.to_owned(),
            gpu,
            samples: samples.len(),
            mean_util_pct: busy.mean(),
            peak_memory_mib: memory.highest(),
            mean_power_w: power.mean(),
            throttle_reasons: reasons,
            series,
        });
    }
    ensure!(
        broken == 0,
        "{}: {broken} line(s) are no samples, and left out",
        path.display()
    );
    Ok(())
}
