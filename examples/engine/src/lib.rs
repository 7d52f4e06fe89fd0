//! A pretend inference engine: its config, and the declaration of what it reports.

pub mod config;
mod event;
pub mod rows;
pub mod signals;

use telemetry_core::App;

pub use self::config::EngineConfig;
pub use self::event::Event;

/// The one declaration behind the reports, the manifest and the field docs.
///
/// It has no endpoint, so it reports only to where `EXAMPLE_ENGINE_TELEMETRY_ENDPOINT` points.
pub const APP: App<EngineConfig, Event> = App::new("example-engine", env!("CARGO_PKG_VERSION"))
    .reviewed(&[include_str!("../telemetry/manifest.json")])
    .subcommand("telemetry")
    .roles(&["prefill", "decode"])
    .entries(&["serve", "worker"])
    .defaults(|| Some(EngineConfig::default()))
    .phases(&["config", "load", "serve", "stop"])
    .count_panics();
