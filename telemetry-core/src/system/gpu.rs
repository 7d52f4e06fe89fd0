//! Facts about NVIDIA GPUs, from the driver's management library.

use nvml_wrapper::enums::device::DeviceArchitecture;
use nvml_wrapper::{Device, Nvml};

use super::facts::{Facts, System};
use crate::Telemetry;
use crate::capture::Recording;

#[derive(Telemetry)]
#[telemetry(crate = crate, exhaustive)]
struct Gpu {
    /// GPUs that the driver shows to the process.
    #[telemetry(bucket = [2, 4, 8, 16])]
    count: usize,
    /// The architecture of the first GPU.
    #[telemetry]
    family: Family,
    /// The memory of the first GPU, in GiB.
    #[telemetry(bucket = [12, 20, 36, 60, 100, 160])]
    memory_gib: Option<u64>,
    /// The newest CUDA version that the driver supports: its major number.
    #[telemetry]
    cuda_major: Option<u8>,
    /// The newest CUDA version that the driver supports: its minor number.
    #[telemetry]
    cuda_minor: Option<u8>,
}

#[derive(Telemetry)]
#[telemetry(crate = crate, rename_all = "lowercase")]
enum Family {
    Pascal,
    Volta,
    Turing,
    Ampere,
    Ada,
    Hopper,
    Blackwell,
    Other,
}

/// More than the highest bucket needs.
const MAX_GPUS: u32 = 64;

/// A GPU that CUDA would give to the process.
enum Visible<'a> {
    Whole(&'a Device<'a>),
    /// A part of one, by its MIG id.
    Slice(String),
}

/// Reads `CUDA_VISIBLE_DEVICES` as CUDA does: the list ends at the first entry that names no GPU.
fn selected<'a>(list: &str, ours: &'a [Device<'a>]) -> Vec<Visible<'a>> {
    let find = |entry: &str| {
        if entry.starts_with("MIG-") {
            return Some(Visible::Slice(entry.to_owned()));
        }
        let has_id = |gpu: &&Device| gpu.uuid().is_ok_and(|id| id.starts_with(entry));
        match entry.starts_with("GPU-") {
            true => ours.iter().find(has_id),
            false => ours.get(entry.parse::<usize>().ok()?),
        }
        .map(Visible::Whole)
    };
    list.split(',').map(str::trim).map_while(find).collect()
}

impl Facts {
    pub(crate) const WITH_GPU: Self = Self {
        shape: System::<Option<Gpu>>::SHAPE,
        probe: || Recording::of(&System::probe(Gpu::probe())),
    };
}

impl Gpu {
    fn probe() -> Option<Self> {
        // The wrapper panics on a library that lacks a symbol it expects.
        crate::contain::panics(Self::ask_driver).flatten()
    }

    fn ask_driver() -> Option<Self> {
        let driver = Nvml::init().ok()?;
        // The driver also counts the GPUs that a control group denies to the process.
        let indices = 0..driver.device_count().ok()?.min(MAX_GPUS);
        let ours = Vec::from_iter(indices.filter_map(|index| driver.device_by_index(index).ok()));
        let list = std::env::var_os("CUDA_VISIBLE_DEVICES");
        let visible = match list.as_ref().map(|list| list.to_string_lossy()) {
            None => ours.iter().map(Visible::Whole).collect(),
            Some(list) => selected(&list, &ours),
        };
        let (first, memory) = match visible.first()? {
            Visible::Whole(gpu) => (*gpu, gpu.memory_info().ok()),
            Visible::Slice(id) => {
                let slice = driver.device_by_uuid(&**id);
                (ours.first()?, slice.and_then(|it| it.memory_info()).ok())
            }
        };
        let memory = memory.map(|memory| memory.total);
        // The driver gives 12040 for 12.4.
        let cuda = driver
            .sys_cuda_driver_version()
            .ok()
            .filter(|version| (1000..100_000).contains(version));
        Some(Self {
            count: visible.len(),
            family: match first.architecture() {
                Ok(DeviceArchitecture::Pascal) => Family::Pascal,
                Ok(DeviceArchitecture::Volta) => Family::Volta,
                Ok(DeviceArchitecture::Turing) => Family::Turing,
                Ok(DeviceArchitecture::Ampere) => Family::Ampere,
                Ok(DeviceArchitecture::Ada) => Family::Ada,
                Ok(DeviceArchitecture::Hopper) => Family::Hopper,
                Ok(DeviceArchitecture::Blackwell) => Family::Blackwell,
                _ => Family::Other,
            },
            memory_gib: memory.filter(|bytes| *bytes > 0).map(|bytes| bytes >> 30),
            cuda_major: cuda.and_then(|version| u8::try_from(version / 1000).ok()),
            cuda_minor: cuda.and_then(|version| u8::try_from(version % 1000 / 10).ok()),
        })
    }
}
