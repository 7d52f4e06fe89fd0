//! The fourth stage: keeps counts and reports until they are delivered, in a folder or in memory.
//!
//! Any number of processes share a folder, and any may die at any moment. Three rules make that safe:
//!
//! - A run writes only files of its own, and what a run has to know at its start is in file names.
//! - A report is named after the one file that it was made of. The source no longer counts once the
//!   report exists, so making a report is a single rename.
//! - A mark is spent while its report waits, and is written down for good when the report is
//!   delivered. Deleting a report therefore gives its marks back.

mod claim;
mod entry;
mod files;
mod folder;
mod lock;
mod notices;
mod place;
mod reports;
mod runs;
mod signs;
mod state;
mod store;
mod tidy;
mod version_1;

pub(crate) use self::entry::{Entry, FileKind};
pub(crate) use self::files::{Outbox, forget_waiting};
pub(crate) use self::folder::Folder;
pub(crate) use self::lock::PATIENCE;
pub(crate) use self::place::place;
pub(crate) use self::state::FolderState;
#[cfg(feature = "_simulation")]
pub(crate) use self::store::Memory;
pub(crate) use self::store::Store;
