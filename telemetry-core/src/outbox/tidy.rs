//! Keeps the outbox small.

use telemetry_format::sort;

use super::entry::{Entry, FileKind, short};
use super::lock::Locked;
use super::notices::is_notice;
use super::signs::MAX_PAUSE_S;
use crate::machine::DAY_S;

const KEPT_DAYS: u64 = 100;
const LOGGED_REPORTS: usize = 20;
/// Several, since a user may run several releases in turn.
const KEPT_NOTICES: usize = 6;
/// This leaves room, within 2 MiB, for what is written before the next tidying.
const MAX_BYTES: u64 = 1500 << 10;

impl Locked<'_> {
    /// Removes what is too old or no longer needed. What cannot be removed is left for the next time.
    pub(crate) fn tidy(&mut self) {
        let (outbox, now) = (self.outbox, self.outbox.machine.now());
        let is_too_old =
            |entry: &Entry| (now / DAY_S).saturating_sub(entry.time / DAY_S) > KEPT_DAYS;
        let (mut logged, mut notices) = (1.., 1..);
        let runs = self
            .entries
            .iter()
            .filter(|run| run.kind == FileKind::Running);
        let runs = Vec::from_iter(runs.map(|run| run.id.clone()));
        self.remove_all(|entry| match entry.kind {
            FileKind::Outcome => !runs.contains(&entry.id),
            FileKind::Sent => logged.next() > Some(LOGGED_REPORTS),
            FileKind::Logged | FileKind::Shown => notices.next() > Some(KEPT_NOTICES),
            FileKind::Draft | FileKind::Lock | FileKind::Claim => outbox.is_abandoned(entry),
            FileKind::Manifest | FileKind::Spent | FileKind::Dropped => false,
            FileKind::Day
            | FileKind::Waited
            | FileKind::WaitedAgain
            | FileKind::Early
            | FileKind::Failed => now.abs_diff(entry.time) > 2 * DAY_S,
            FileKind::Paused => !(now..=now + MAX_PAUSE_S).contains(&entry.time),
            _ => is_too_old(entry),
        });

        let notices = self.entries.iter().rev().filter(|entry| is_notice(entry));
        let naming = self
            .entries
            .iter()
            .filter(|entry| entry.waits())
            .chain(notices.take(3));
        let needed: Vec<String> = (naming.map(|entry| entry.manifest.clone()))
            .chain(self.state.accepted.as_deref().map(short))
            .chain([short(&outbox.manifest.digest)])
            .collect();
        self.remove_all(|entry| {
            entry.kind == FileKind::Manifest && !needed.contains(&entry.manifest)
        });
        self.make_room();
    }

    /// `goes` is called for each file, from new to old.
    fn remove_all(&mut self, mut goes: impl FnMut(&Entry) -> bool) {
        let doomed = self.entries.iter().rev().filter(|entry| goes(entry));
        for entry in Vec::from_iter(doomed.cloned()) {
            let _ = self.discard(&entry);
        }
    }

    /// Past the limit the log goes, then the oldest reports without marks, and then the oldest of
    /// the other reports and sums.
    fn make_room(&mut self) {
        let store = &self.outbox.store;
        let bytes = |entry: &Entry| store.size(&entry.to_string()).unwrap_or(0);
        let mut files = self.entries.clone();
        // Many runs at once must not push out what the finished ones have left.
        files.retain(|entry| match entry.kind {
            FileKind::Sent | FileKind::Manifest | FileKind::Spent => true,
            _ => entry.waits() && !entry.is_run(),
        });
        let mut total: u64 = files.iter().map(bytes).sum();
        let turn = |entry: &Entry| match entry.kind {
            FileKind::Sent => Some(0),
            FileKind::Report => Some(1),
            FileKind::Marked | FileKind::Sum => Some(2),
            _ => None,
        };
        files.retain(|entry| turn(entry).is_some());
        sort::by_key(&mut files, turn);
        for entry in &files {
            if total <= MAX_BYTES {
                break;
            }
            total = total.saturating_sub(bytes(entry));
            let _ = self.discard(entry);
        }
    }
}
