//! Sends a running host's reports, if its user allows it.

mod builder;
mod command;
mod consent;
mod events;
mod ledger;
mod opt_out;
mod reporter;
mod session;
mod shared;
mod snapshot;
mod status;
pub mod testing;
mod worker;

pub use self::builder::ReporterBuilder;
pub use self::command::{Command, UnknownCommand};
pub use self::reporter::{Handle, Reporter};
pub use self::status::{Reason, Status};

/// Locks a mutex whose data stays sound whatever panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
