//! The keys of all manifests as numbered columns, and their values as numbered ids.

pub(super) mod builtins;
pub(super) mod columns;
pub(super) mod declared;
pub(super) mod layout;
pub(super) mod scale;
