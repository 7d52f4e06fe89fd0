//! The system calls that keep us out of the host's way, and that std lacks.

#![expect(unsafe_code, reason = "each block calls into the system's library")]

#[cfg(windows)]
mod detach_windows;
pub(crate) mod process;
pub(crate) mod program;
mod shared_flag;
pub(crate) mod stderr;
mod thread;
pub(crate) mod user;

pub(crate) use self::shared_flag::SharedFlag;
pub(crate) use self::thread::{Thread, spawn};
