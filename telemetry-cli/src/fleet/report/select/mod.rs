//! Picks the sessions and marks that a question is about, and splits them into groups.

pub(super) mod counting;
pub(super) mod filter;
pub(super) mod group;
pub(super) mod split;
