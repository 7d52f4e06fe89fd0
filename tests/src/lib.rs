//! What the black-box tests share.

pub mod captured;
pub mod everything;
pub mod frozen;
pub mod hosts;
pub mod oracle;
