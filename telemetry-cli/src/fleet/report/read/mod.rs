//! Folds reports into one record for each session, and the marks of installs.

pub(super) mod captures;
pub(super) mod ids;
pub(super) mod marks;
pub(super) mod reader;
pub(super) mod seqs;
pub(super) mod sessions;
pub(super) mod sums;
pub(super) mod tallies;
pub(super) mod varint;
