//! What the telemetry crates write down: manifests, reports and `signals.json`. It does no I/O.
//!
//! The formats are stable, and this crate's Rust interface is not: hosts use `telemetry-core`, and
//! other tools read the files by their JSON Schemas.

#![forbid(unsafe_code)]

#[cfg(feature = "check")]
pub mod check;
#[cfg(feature = "read")]
pub mod diff;
pub mod json;
mod kind;
pub mod limits;
pub mod manifest;
#[cfg(feature = "read")]
mod read;
mod record;
pub mod report;
#[cfg(feature = "schemas")]
pub mod schemas;
#[cfg(feature = "read")]
pub mod signals;
pub mod sort;
pub mod survey;
pub mod tally;
pub mod text;
pub mod version;

pub use self::kind::{Kind, Layer, Scalar};
#[cfg(feature = "read")]
pub use self::read::ReadError;
pub use self::record::Unknown;
