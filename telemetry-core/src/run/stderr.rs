//! Prints to the host's stderr.
//!
//! std's own handle has a lock. We could wait for that lock for ever, and a child that is forked
//! while we hold the lock could never print.

use crate::os::stderr;
use crate::send::{Sink, SinkError};

/// The stderr that the host had at the start. A daemon may close it, and open a file that gets its
/// number. No copy of it is kept, since its reader would then never see it end.
#[derive(Clone, Copy)]
pub(crate) struct Stderr(Option<(u64, u64)>);

impl Stderr {
    pub(crate) fn current() -> Self {
        Self(stderr::identity())
    }

    /// Whether stderr is the stream that systemd has connected to its journal.
    pub(super) fn is_journal(self) -> bool {
        let named = std::env::var("JOURNAL_STREAM").ok();
        self.0
            .is_some_and(|(device, inode)| named == Some(format!("{device}:{inode}")))
    }

    /// Whether stderr is still the same, and a line would go through at once.
    pub(super) fn can_take_a_line(self) -> bool {
        self.0 == stderr::identity() && stderr::has_room()
    }

    /// Neither waits nor raises a signal, so the host's thread may call it.
    pub(crate) fn print_if_room(self, line: &str) {
        if self.can_take_a_line() {
            self.print(line);
        }
    }

    /// One write, so that the host's output does not land inside the line.
    pub(super) fn print(self, line: &str) -> bool {
        self.write(&format!("{line}\n"))
    }

    pub(crate) fn write(self, text: &str) -> bool {
        self.0.is_some() && self.0 == stderr::identity() && stderr::write(text)
    }
}

/// For `inspect`, whose user reads stderr.
impl Sink for Stderr {
    fn send(&mut self, report: &str) -> Result<(), SinkError> {
        self.print(report);
        Ok(())
    }
}
