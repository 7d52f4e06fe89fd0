//! Signs are empty files that tell all runs when to send. Making a sign needs no lock, and of
//! several runs that try, only one succeeds.

use super::entry::{Entry, FileKind};
use super::files::Outbox;
use crate::machine::{DAY_S, HOUR_S};

/// The longest pause that a server can ask for.
pub(super) const MAX_PAUSE_S: u64 = 30 * DAY_S;

impl Outbox {
    /// False if another run has made the same sign.
    pub(crate) fn put_sign(&self, kind: FileKind, time: u64) -> bool {
        self.create(&self.shared_entry(kind, time), "").is_ok()
    }

    /// Makes today's sign of this kind. False if another run was first.
    pub(crate) fn put_todays_sign(&self, kind: FileKind, entries: &[Entry]) -> bool {
        let today = self.machine.today();
        self.signs(kind, entries).all(|time| time != today) && self.put_sign(kind, today)
    }

    /// The times of the signs of one kind, from old to new.
    pub(crate) fn signs(&self, kind: FileKind, entries: &[Entry]) -> impl Iterator<Item = u64> {
        let signs = entries
            .iter()
            .filter(move |entry| entry.kind == kind && self.is_for(entry));
        signs.map(|sign| sign.time)
    }

    pub(crate) fn remove_signs(&self, kind: FileKind) {
        for entry in self.entries().unwrap_or_default() {
            if entry.kind == kind && self.is_for(&entry) {
                let _ = self.remove(&entry);
            }
        }
    }

    pub(crate) fn has_failed_lately(&self, entries: &[Entry]) -> bool {
        let now = self.machine.now();
        self.signs(FileKind::Failed, entries)
            .any(|time| now.abs_diff(time) < HOUR_S)
    }

    pub(crate) fn note_failure(&self, pause_s: Option<u64>) {
        let now = self.machine.now();
        self.remove_signs(FileKind::Failed);
        self.put_sign(FileKind::Failed, now);
        if let Some(pause_s) = pause_s {
            self.put_sign(FileKind::Paused, now + pause_s.min(MAX_PAUSE_S));
        }
    }

    /// Until when the server wants no report, if that is in the future.
    pub(crate) fn paused_until(&self, entries: &[Entry]) -> Option<u64> {
        let now = self.machine.now();
        let ahead = now + 1..=now + MAX_PAUSE_S;
        self.signs(FileKind::Paused, entries)
            .filter(|time| ahead.contains(time))
            .max()
    }
}
