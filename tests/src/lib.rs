//! What the black-box tests share.

pub mod captured;
pub mod everything;
pub mod frozen;
pub mod hosts;
pub mod install;
pub mod oracle;
pub mod programs;
pub mod reporting;
