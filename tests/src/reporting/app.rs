//! What `reporter-host` declares.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use telemetry_core::{App, Telemetry};

/// In every value that must not be reported.
pub const CANARY: &str = "CANARY";

pub const APP: App<Config, Event> = App::new("scripted-host", "1.2.3")
    .docs_url("https://example.com/telemetry")
    .roles(&["prefill", "decode"])
    .entries(&["serve"]);

pub const ENDING: App<Config, Event> = APP.phases(&["load", "serve"]).count_panics();

/// How often a config or an event has been read.
pub static READS: AtomicUsize = AtomicUsize::new(0);

#[derive(Telemetry)]
pub struct Config {
    pub model_path: PathBuf,
    /// Requests in a batch.
    #[telemetry(summary = "batch")]
    pub batch_size: u32,
    /// The attention kernel.
    #[telemetry(allow = ["triton"])]
    backend: String,
    /// The tool parser.
    #[telemetry(allow = ["json"], other = "other")]
    parser: String,
    /// Whether there is a key.
    #[telemetry(presence)]
    api_key: Option<String>,
    /// Panics if it is true.
    #[telemetry(with = read)]
    pub fragile: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            model_path: CANARY.into(),
            batch_size: 8,
            backend: format!("triton {CANARY}"),
            parser: CANARY.into(),
            api_key: Some(CANARY.into()),
            fragile: false,
        }
    }
}

#[derive(Telemetry)]
#[telemetry(rename_all = "snake_case")]
pub enum Event {
    /// Short enough for the bound on their number to come first.
    N(#[telemetry] u32),
    /// Long enough for the bound on bytes to come first.
    Wide {
        /// One number, many times.
        #[telemetry]
        row: Vec<u32>,
    },
    /// It has a payload that is not marked.
    Failed { reason: String },
    /// Panics if it holds true.
    Fragile(#[telemetry(with = read)] bool),
    #[telemetry(skip)]
    Private,
}

fn read(panics: &bool) -> bool {
    READS.fetch_add(1, Ordering::Relaxed);
    assert!(!panics, "the host's own bug");
    false
}
