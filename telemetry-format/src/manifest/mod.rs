//! The list of everything that an app can send, and where.

mod digest;
#[cfg(feature = "read")]
mod file;
mod identifying;
mod notes;
pub mod page;
mod questions;
mod types;

pub use self::digest::{SchemaRow, schema_digest};
#[cfg(feature = "read")]
pub(crate) use self::file::check_tables;
pub use self::notes::Notes;
pub use self::types::{Consent, Event, Field, LATEST_VERSION, Manifest, Question, Summary, Survey};
