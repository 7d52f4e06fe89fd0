//! The manifest, the field docs and the check, as a host's xtask or test meets them.

mod assert_current;
mod check;
mod field_docs;
mod frozen;
mod manifest;
mod notes;
mod project;
mod testing;
