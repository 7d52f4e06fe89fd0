//! A pretend inference engine: its config, and the declaration of what it reports.

pub mod config;

use telemetry_core::App;

pub use self::config::EngineConfig;

/// The one declaration behind the reports, the manifest and the field docs.
pub const APP: App<EngineConfig> = App::new("example-engine", env!("CARGO_PKG_VERSION"));
