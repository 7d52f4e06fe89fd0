//! Configs of 300 and 3,000 keys, with the mix of types that an engine's has.

use serde::Serialize;
use telemetry_core::{App, Telemetry};

/// The text of an app's `manifest.json`.
pub fn manifest<C, E>(app: &App<C, E>) -> String {
    telemetry_core::review::folder_of(app, "".as_ref())
        .files
        .remove(0)
        .1
}

pub fn app() -> App<Config, Event> {
    let app = App::new("bench", "1.0.0");
    app.reviewed(vec![&*manifest(&app).leak()].leak())
}

pub type Config = Ten<Section>;

#[derive(Serialize, Telemetry)]
#[serde(rename_all = "snake_case")]
#[telemetry(all)]
pub enum Event {
    RequestFinished { layers: u32, cached: bool },
}

#[derive(Default, Serialize, Telemetry)]
#[telemetry(all)]
pub struct Ten<T> {
    model: T,
    cache: T,
    scheduler: T,
    parallel: T,
    server: T,
    lora: T,
    speculative: T,
    compile: T,
    sampling: T,
    device: T,
}

/// 300 keys with names so short that ten of these fit in a config's 64 KiB.
pub type Short = Letters<Letters<Three>>;

#[derive(Default, Telemetry)]
#[telemetry(all)]
pub struct Letters<T> {
    a: T,
    b: T,
    c: T,
    d: T,
    e: T,
    f: T,
    g: T,
    h: T,
    i: T,
    j: T,
}

#[derive(Default, Telemetry)]
#[telemetry(all)]
pub struct Three {
    x: u32,
    y: bool,
    z: Option<u32>,
}

#[derive(Serialize, Telemetry)]
#[serde(rename_all = "snake_case")]
enum Dtype {
    Auto,
    Bfloat16,
    Fp8,
}

macro_rules! section {
    ($($(#[$mark:meta])? $name:ident: $ty:ty = $value:expr,)*) => {
        #[derive(Serialize, Telemetry)]
        #[telemetry(all)]
        pub struct Section {
            $($(#[$mark])? $name: $ty,)*
        }

        impl Default for Section {
            fn default() -> Self {
                Self { $($name: $value,)* }
            }
        }
    };
}

section! {
    block_size: u32 = 16,
    max_num_seqs: u32 = 256,
    max_batched_tokens: u32 = 8192,
    world_size: u32 = 8,
    workers: u32 = 4,
    retries: u8 = 3,
    warmup_steps: u16 = 20,
    max_len: usize = 131_072,
    swap_bytes: u64 = 4 << 30,
    priority: i32 = -1,
    queue_depth: u32 = 1024,
    chunk_size: u32 = 512,
    enabled: bool = true,
    eager: bool = false,
    prefix_caching: bool = true,
    chunked: bool = true,
    async_output: bool = false,
    trust_remote_code: bool = false,
    pinned: bool = true,
    verbose: bool = false,
    utilization: f32 = 0.9,
    temperature: f64 = 0.7,
    watermark: f64 = 0.01,
    limit: Option<u32> = Some(64),
    window: Option<u32> = None,
    dtype: Dtype = Dtype::Bfloat16,
    cache_dtype: Dtype = Dtype::Fp8,
    output_dtype: Dtype = Dtype::Auto,
    #[telemetry(allow = ["flashinfer", "flash_attn", "triton"])]
    backend: String = "triton".to_owned(),
    #[telemetry(allow = ["fcfs", "priority"])]
    policy: String = "fcfs".to_owned(),
}
