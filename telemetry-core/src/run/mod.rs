//! Takes one run through the stages: when it saves, seals and sends, and on which thread.
//!
//! `schedule`, `exit` and `keeper` hold the rules, and do nothing but through the `Machine` and the
//! `Store` that they are given. `driver` and `control` put them on threads.

mod control;
mod driver;
mod exit;
mod hooks;
mod keeper;
pub(crate) mod notice;
mod schedule;
mod shared;
mod stderr;
mod uploader;

pub(crate) use self::control::Control;
pub(crate) use self::driver::{Driver, OptOutWatch};
#[cfg(feature = "_simulation")]
pub(crate) use self::exit::Exit;
pub(crate) use self::hooks::{count_panics, finish_at_exit};
pub(crate) use self::keeper::Keeper;
pub(crate) use self::notice::{Gate, HostsNotice};
pub(crate) use self::schedule::{BeforeReport, Run, RunPlan};
pub(crate) use self::shared::{OptOut, Shared};
pub(crate) use self::stderr::Stderr;
pub(crate) use self::uploader::{Uploader, end_upload, upload};
