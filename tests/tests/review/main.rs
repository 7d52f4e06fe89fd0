//! The manifest, the field docs and the check, as a host's xtask or test meets them.

// The tests declare fields and variants only for their manifest.
#![allow(dead_code)]

mod assert_current;
mod check;
mod field_docs;
mod frozen;
mod manifest;
mod mistakes;
mod notes;
mod overridden;
mod project;
mod providers;
mod renamed;
mod survey;
mod testing;
