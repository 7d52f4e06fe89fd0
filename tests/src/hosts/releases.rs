//! One host's config, and later versions of it.

use std::path::PathBuf;

use telemetry_core::Telemetry;

pub mod first {
    use super::{PathBuf, Telemetry};

    #[derive(Telemetry)]
    pub struct Config {
        pub model_path: PathBuf,
        pub warmup_steps: u32,
        /// GPUs that one model is split across.
        #[telemetry(summary = "gpus")]
        pub tensor_parallel: u32,
        /// The attention kernel.
        #[telemetry(allow = ["triton", "flashinfer"])]
        pub backend: String,
        /// Whether graphs are off.
        #[telemetry]
        pub eager: bool,
        /// The cache of keys and values.
        #[telemetry]
        pub kv_cache: KvCache,
    }

    #[derive(Telemetry)]
    pub struct KvCache {
        /// Tokens in a block.
        #[telemetry]
        pub block_size: Option<u16>,
    }
}

/// Nothing that is reported or described differs from `first`.
pub mod refactored {
    use super::Telemetry;

    #[derive(Telemetry)]
    pub struct Config {
        /// The cache of keys and values.
        #[telemetry]
        pub kv_cache: Box<Blocks>,
        /// Whether graphs are off.
        #[telemetry(rename = "eager")]
        pub no_graphs: bool,
        pub api_key: String,
        /// The attention kernel.
        #[telemetry(allow = ["flashinfer", "triton"])]
        pub backend: &'static str,
        /// GPUs that one model is split across.
        #[telemetry(summary = "gpus")]
        pub tensor_parallel: u32,
    }

    #[derive(Telemetry)]
    pub struct Blocks {
        /// Tokens in a block.
        #[telemetry]
        pub block_size: Option<u16>,
    }
}

/// Only the description of `eager` differs from `first`.
pub mod reworded {
    use super::{Telemetry, first::KvCache};

    #[derive(Telemetry)]
    pub struct Config {
        /// GPUs that one model is split across.
        #[telemetry(summary = "gpus")]
        pub tensor_parallel: u32,
        /// The attention kernel.
        #[telemetry(allow = ["triton", "flashinfer"])]
        pub backend: String,
        /// Whether each step is launched on its own.
        #[telemetry]
        pub eager: bool,
        /// The cache of keys and values.
        #[telemetry]
        pub kv_cache: KvCache,
    }
}

/// Marks `warmup_steps`, unmarks `eager` and allows one more `backend`.
pub mod widened {
    use super::{Telemetry, first::KvCache};

    #[derive(Telemetry)]
    pub struct Config {
        /// Passes before the first request.
        #[telemetry]
        pub warmup_steps: u32,
        /// GPUs that one model is split across.
        #[telemetry(summary = "gpus")]
        pub tensor_parallel: u32,
        /// The attention kernel.
        #[telemetry(allow = ["triton", "flashinfer", "xformers"])]
        pub backend: String,
        pub eager: bool,
        /// The cache of keys and values.
        #[telemetry]
        pub kv_cache: KvCache,
    }
}
