//! The system calls that keep us out of the host's way, and that std lacks.

#![cfg_attr(
    any(unix, windows),
    expect(unsafe_code, reason = "each block calls into the system's library")
)]

pub(crate) mod process;
pub(crate) mod program;
pub(crate) mod stderr;
mod thread;
pub(crate) mod user;

pub(crate) use self::thread::{Thread, spawn};
