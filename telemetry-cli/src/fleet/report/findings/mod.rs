//! What stands out from the counts: failures and their causes, trends, and unused options.

pub(super) mod companions;
pub(super) mod crashes;
pub(super) mod failures;
pub(super) mod fingerprints;
pub(super) mod intervals;
pub(super) mod removal;
pub(super) mod survey;
pub(super) mod traits;
pub(super) mod trends;
