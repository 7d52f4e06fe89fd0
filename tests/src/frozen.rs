//! The config behind the samples in `frozen/v1/`. Changing it changes what they prove.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use telemetry_core::{App, Telemetry};

pub const APP: App<FrozenConfig, FrozenEvent> = App::new("frozen-engine", "1.0.0")
    .endpoint("https://usage.example.com/v1/reports")
    .docs_url("https://example.com/telemetry")
    .roles(&["prefill", "decode"])
    .entries(&["serve"]);

#[derive(Telemetry)]
#[telemetry(rename_all = "snake_case")]
pub enum FrozenEvent {
    /// The cache ran full.
    CacheFull,
    /// A model was loaded.
    ModelLoaded {
        /// The model's layers.
        #[telemetry(purpose = "to size the defaults", owner = "runtime", expires = "2.0.0")]
        layers: u16,
    },
}

#[derive(Telemetry)]
pub struct FrozenConfig {
    pub model_path: PathBuf,
    /// GPUs that one model is split across.
    #[telemetry(summary = "gpus")]
    tensor_parallel: u32,
    /// A number past what a double holds.
    #[telemetry]
    budget: u64,
    /// The share of memory in use.
    #[telemetry]
    utilization: f32,
    /// How long a request may take.
    #[telemetry]
    timeout: Option<Duration>,
    /// The attention kernel.
    #[telemetry(allow = ["triton", "flashinfer"])]
    backend: String,
    /// The tool parser.
    #[telemetry(allow = ["json"], other = "other")]
    parser: String,
    /// Whether there is a key.
    #[telemetry(presence)]
    api_key: Option<String>,
    /// Whether the cache was moved.
    #[telemetry(changed = Path::new("/cache"))]
    cache_dir: PathBuf,
    /// How many peers there are.
    #[telemetry(count, bucket = [2, 8])]
    peers: Vec<String>,
    /// The tenants' weights.
    #[telemetry(values)]
    weights: BTreeMap<String, u16>,
    /// The device mesh.
    #[telemetry]
    mesh: [u16; 2],
    /// How the weights are compressed.
    #[telemetry]
    quantization: Quantization,
    /// Whether there is a draft adapter.
    #[telemetry]
    draft: Option<Adapter>,
    /// How many adapters there are.
    #[telemetry]
    adapters: Vec<Adapter>,
}

#[derive(Telemetry)]
#[telemetry(rename_all = "snake_case")]
pub enum Quantization {
    Fp8,
    Int4Awq {
        /// Weights that share a scale.
        #[telemetry]
        group_size: u32,
    },
}

#[derive(Telemetry)]
struct Adapter {
    /// The adapter's rank.
    #[telemetry]
    rank: Option<u16>,
}

pub fn config() -> FrozenConfig {
    FrozenConfig {
        model_path: "/models/private".into(),
        tensor_parallel: 4,
        budget: u64::MAX,
        utilization: 0.9,
        timeout: Some(Duration::from_millis(1500)),
        backend: "in-house".into(),
        parser: "in-house".into(),
        api_key: Some("private".into()),
        cache_dir: "/cache".into(),
        peers: vec!["one".into(), "two".into()],
        weights: [("a".into(), 3), ("b".into(), 1)].into(),
        mesh: [2, 2],
        quantization: Quantization::Int4Awq { group_size: 128 },
        draft: None,
        adapters: vec![Adapter { rank: Some(16) }, Adapter { rank: None }],
    }
}
