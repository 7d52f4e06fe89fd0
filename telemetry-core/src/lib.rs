//! Usage telemetry that an engine's users can check: nothing leaves the process unless a type
//! declares it and the manifest lists it.
//!
//! # 1. Mark what may be reported
//!
//! Unmarked fields are invisible. Text, paths and maps do not compile without a *reducer*, such
//! as `allow` or `presence`. [`Telemetry`](macro@Telemetry) lists the attributes.
//!
//! ```
//! use std::path::PathBuf;
//! use telemetry_core::Telemetry;
//!
//! #[derive(Telemetry)]
//! struct Config {
//!     model_path: PathBuf,
//!     /// GPUs that one model is split across.
//!     #[telemetry]
//!     tensor_parallel: u32,
//!     /// The attention kernel.
//!     #[telemetry(allow = ["flashinfer", "triton"])]
//!     attention_backend: String,
//! }
//!
//! let config = Config {
//!     model_path: "/home/me/secret-model".into(),
//!     tensor_parallel: 4,
//!     attention_backend: "Triton".into(),
//! };
//! assert_eq!(
//!     telemetry_core::capture(&config).config_json(),
//!     r#"{"attention_backend":"triton","tensor_parallel":4}"#,
//! );
//! ```
//!
//! # 2. Declare the app, and have it reviewed
//!
//! One [`App`] feeds the reporter, the *manifest*, which lists all that can be sent, and the field
//! docs. One test keeps the last two current, and a build that differs from the committed manifest
//! sends nothing.
//!
//! ```no_run
//! # macro_rules! include_str { ($path:literal) => { "" } }
//! # #[derive(telemetry_core::Telemetry)] struct Config {}
//! use telemetry_core::App;
//!
//! const APP: App<Config> = App::new("acme-engine", env!("CARGO_PKG_VERSION"))
//!     .endpoint("https://usage.example.com/v1/reports")
//!     .reviewed(&[include_str!("../telemetry/manifest.json")]);
//!
//! // In a test. `TELEMETRY_UPDATE=1 cargo test` writes the files.
//! # #[cfg(feature = "review")]
//! telemetry_core::review::assert_current(&APP, "telemetry");
//! ```
//!
//! # 3. Report
//!
//! The reporter tells the user once, counts each run in a small folder, and sends from a thread of
//! its own. It is off if the user sets `DO_NOT_TRACK=1`, under CI, and under cargo.
//! `ACME_ENGINE_TELEMETRY=inspect` prints each report instead.
//!
//! ```
//! # #[derive(telemetry_core::Telemetry)] struct Config {}
//! use telemetry_core::{App, Telemetry};
//!
//! #[derive(Telemetry)]
//! enum Event {
//!     /// The cache ran full.
//!     CacheFull,
//! }
//!
//! const APP: App<Config, Event> = App::new("acme-engine", "1.4.0");
//!
//! # #[cfg(feature = "reporter")] {
//! let reporter = APP.start(&Config {});
//! reporter.record(&Event::CacheFull);
//! # }
//! ```
//!
//! # 4. Let users see it and stop it
//!
//! `run_if_asked` gives your program the commands `telemetry status`, `show`, `disable` and more.
//!
//! ```no_run
//! # #[derive(Default, telemetry_core::Telemetry)] struct Config {}
//! # const APP: telemetry_core::App<Config> = telemetry_core::App::new("acme-engine", "1.4.0");
//! # #[cfg(feature = "reporter")]
//! fn main() -> std::process::ExitCode {
//!     if let Some(code) = APP.reporter().run_if_asked(|| Ok(Config::default())) {
//!         return code;
//!     }
//!     let _reporter = APP.start(&Config::default());
//!     std::process::ExitCode::SUCCESS
//! }
//! # #[cfg(not(feature = "reporter"))] fn main() {}
//! ```
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | none | the derive, [`capture()`] and [`App`]; nothing that can open a socket |
//! | `reporter` (default) | the reporter and `review`. For HTTPS it uses the host's own provider of rustls |
//! | `ring`, `aws-lc-rs` | the same with that crypto provider, for a host that has none |
//! | `review` | manifest files, field docs and the check |
//! | `nvml` | `App::gpu_facts` |
//! | `bytesize`, `byte-unit`, `humantime` | those crates' sizes as bytes, and durations as seconds |
//! | `secrecy` | `presence` on a secret |
//!
//! HTTPS uses the rustls provider that the host installed before `start`, else one that the build
//! has: `aws-lc-rs`, then `ring`. It never installs one.
//!
//! `byte-unit` brings in `rust_decimal`, whose comparisons with integers can make `a > b.into()`
//! ambiguous in any crate that depends on this one. Write `u64::from(b)` there.

#![deny(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]
// The manifest and the system facts are the same under every set of features, so that no feature
// can widen them. Without the reporter, parts of them go unused.
#![cfg_attr(not(feature = "reporter"), allow(dead_code, unreachable_pub))]

#[cfg(all(feature = "reporter", not(any(unix, windows))))]
compile_error!(
    "the reporter needs Unix or Windows; for this target, depend on telemetry-core with `default-features = false`"
);

// What a host declares, and what follows from that.
mod app;
mod capture;
mod defaults;
mod manifest;
#[cfg(feature = "review")]
pub mod review;
#[allow(missing_docs, reason = "most of it is public for generated code alone")]
mod shape;
mod system;
mod table;
mod visit;

// The pipeline: decide, count, seal, outbox, send. `run` drives it, and `host` is its interface.
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod count;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod decide;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod host;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod outbox;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod run;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod seal;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod send;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod sorted_map;

// What those need of the system.
mod contain;
mod environment;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod http;
mod line_file;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod machine;
#[cfg(all(feature = "reporter", any(unix, windows)))]
mod os;

pub use self::app::{App, NoEvents};
pub use self::capture::{Capture, capture};
#[cfg(all(feature = "reporter", any(unix, windows)))]
pub use self::decide::{Reason, Status};
/// For the project's own tests and demo. It may change in any release.
#[cfg(feature = "_simulation")]
#[doc(hidden)]
pub use self::host::simulation as __simulation;
#[cfg(all(feature = "reporter", any(unix, windows)))]
pub use self::host::{
    Command, Handle, Outcome, Reporter, ReporterBuilder, UnknownCommand, testing,
};
#[cfg(all(feature = "reporter", any(unix, windows)))]
pub use self::send::{Sink, SinkError};
pub use self::shape::Telemetry;
#[doc = include_str!("derive.md")]
pub use telemetry_derive::Telemetry;

/// What generated code needs. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::shape::reducers::{
        AsIs, AsText, Count, EdgeOf, Number, Presence, Text, Values, With, call, call_typed,
    };
    pub use crate::shape::{
        Form, Item, Marked, Member, Notes, Recorder, Shape, Telemetry, Variant,
    };
}

/// What `telemetry-ops` and `telemetry pull` need. It may change in any release.
#[doc(hidden)]
pub mod __ops {
    // A value's cells, of which it makes attributes and columns.
    pub use crate::capture::Cell;
    pub use crate::visit::{fields_of, visit};
    // Where it sends and writes them.
    #[cfg(all(feature = "reporter", any(unix, windows)))]
    pub use crate::http::{Client, Failure, NoRoute, Roots, Route, certificates, parse_url};
    pub use crate::line_file::LineFile;
    // The check of its generated files.
    #[cfg(feature = "review")]
    pub use crate::review::golden::Folder;
}
