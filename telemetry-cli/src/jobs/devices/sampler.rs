//! Chooses the source of the samples, and adds the time to each reading.

use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use super::sample::{Reading, Sample, Source};
use super::stop::StopFlag;
use super::{dcgm, nvml, smi};

pub(super) struct Sampler {
    pub(super) source: Source,
    read: Box<dyn Fn() -> Result<Vec<Reading>>>,
}

impl Sampler {
    /// The first source that shows a GPU, and its first sample.
    pub(super) fn find(
        only: Option<Source>,
        with_activity: bool,
        stop: &StopFlag,
    ) -> Result<(Self, Vec<Sample>)> {
        let mut causes = String::new();
        for &source in Source::value_variants() {
            if only.is_some_and(|only| only != source) {
                continue;
            }
            let sampler = Self::open(source, with_activity, stop.clone());
            match sampler.and_then(|sampler| Ok((sampler.sample()?, sampler))) {
                Ok((first, sampler)) => return Ok((sampler, first)),
                Err(error) => causes += &format!("\n  {source}: {error:#}"),
            }
        }
        bail!(
            "no NVIDIA GPU was found; run this on a machine with one, and with its driver{causes}"
        )
    }

    fn open(source: Source, with_activity: bool, stop: StopFlag) -> Result<Self> {
        let read: Box<dyn Fn() -> _> = match source {
            Source::Dcgm => Box::new(dcgm::reader(with_activity, stop)),
            Source::NvidiaSmi => Box::new(move || smi::read(&stop)),
            Source::Nvml => {
                let library = nvml::open()?;
                Box::new(move || nvml::read(&library))
            }
        };
        Ok(Self { source, read })
    }

    pub(super) fn sample(&self) -> Result<Vec<Sample>> {
        let readings = (self.read)()?;
        ensure!(!readings.is_empty(), "it shows no GPU");
        let now = UNIX_EPOCH.elapsed().context("the clock is before 1970")?;
        let stamp = |reading| Sample {
            schema_version: 1,
            ts: now.as_secs_f64(),
            source: self.source,
            reading,
        };
        Ok(readings.into_iter().map(stamp).collect())
    }
}
