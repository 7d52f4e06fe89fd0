//! The two formats of a file of rows.

mod format;
mod jsonl;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::io;

pub use self::format::Format;
use super::__contract::{META_KEYS, VERSION};
use super::queue::Counts;
use super::row::Row;

pub(super) trait Store: Send {
    /// Hands the rows to the system. After a failure the file holds whole rows only.
    fn append(&mut self, rows: &[Row]) -> Result<(), AppendFailure>;

    /// Replaces the meta. The closing meta must fit even on a full disk.
    fn record(&mut self, counts: Counts) -> io::Result<()>;
}

pub(super) struct AppendFailure {
    /// How many of the rows are in the file all the same.
    pub(super) kept: usize,
    pub(super) cause: io::Error,
}

fn meta(counts: Counts) -> impl Iterator<Item = (&'static str, i64)> {
    let [written, dropped] = [counts.written, counts.dropped].map(u64::cast_signed);
    std::iter::zip(META_KEYS, [VERSION, written, dropped, counts.closed.into()])
}
