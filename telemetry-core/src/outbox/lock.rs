//! Lets one process at a time make changes that read before they write.
//!
//! It uses none of the system's file locks, which some file systems lack, keep local to each
//! machine, or hang in. A process makes a file of its own, and has the lock if it then sees no other such file.

use std::io::{self, ErrorKind};
use std::time::Duration;

use super::entry::{Entry, FileKind};
use super::files::Outbox;
use super::state::FolderState;
use crate::seal::Spent;

/// How long a process waits for the lock, which others hold for a moment each.
pub(crate) const PATIENCE: Duration = Duration::from_millis(1500);
/// No lock, claim or draft is in use for this long.
const STALE_S: u64 = 120;

/// The outbox while no other process can seal, add up or deliver.
pub(crate) struct Locked<'a> {
    pub(super) outbox: &'a Outbox,
    pub(crate) state: FolderState,
    /// From old to new. Other runs go on making and removing their own.
    pub(super) entries: Vec<Entry>,
    /// The marks of the delivered and the waiting reports. They are read when a report first needs them.
    pub(super) spent: Option<Spent>,
    _file: OwnFile<'a>,
}

/// A file of this process, which the drop removes.
pub(super) struct OwnFile<'a>(&'a Outbox, Entry);

impl Drop for OwnFile<'_> {
    fn drop(&mut self) {
        let _ = self.0.remove(&self.1);
    }
}

impl Outbox {
    pub(super) fn own_file(&self, kind: FileKind, text: &str) -> io::Result<OwnFile<'_>> {
        let entry = self.own_entry(kind)?;
        self.create(&entry, text)?;
        Ok(OwnFile(self, entry))
    }

    /// Whether the process that made this lock, claim or draft has no more use for it.
    pub(super) fn is_abandoned(&self, entry: &Entry) -> bool {
        self.machine.now().abs_diff(entry.time) > STALE_S
            || self.machine.is_running(&entry.process) == Some(false)
    }

    /// The error is `WouldBlock` if others have had the lock all the while.
    pub(crate) fn lock(&self, patience: Duration) -> io::Result<Locked<'_>> {
        let (started, mut longest_pause_us) = (self.machine.uptime(), 2000);
        loop {
            if let Some(locked) = self.try_lock()? {
                return Ok(locked);
            }
            if self.machine.uptime() - started >= patience {
                return Err(ErrorKind::WouldBlock.into());
            }
            let pause_us = self.machine.random().unwrap_or(0) as u64 % longest_pause_us;
            self.machine.sleep(Duration::from_micros(500 + pause_us));
            longest_pause_us = (2 * longest_pause_us).min(200_000);
        }
    }

    fn try_lock(&self) -> io::Result<Option<Locked<'_>>> {
        let is_held = |entry: &Entry| entry.kind == FileKind::Lock && !self.is_abandoned(entry);
        // Look first: if every waiting process made a file, none in a crowd would ever be alone.
        if self.entries()?.iter().any(is_held) {
            return Ok(None);
        }
        let file = self.own_file(FileKind::Lock, "")?;
        let entries = self.entries()?;
        if entries
            .iter()
            .any(|entry| *entry != file.1 && is_held(entry))
        {
            return Ok(None);
        }
        let mut locked = Locked {
            outbox: self,
            state: match self.is_folder {
                true => self.state()?.ok_or(ErrorKind::NotFound)?,
                false => FolderState::default(),
            },
            // The last holder may have been finishing while the first listing was made.
            entries: self.entries()?,
            spent: None,
            _file: file,
        };
        self.keep_manifest(&locked.entries)?;
        locked.remove_void_files()?;
        Ok(Some(locked))
    }
}

impl Locked<'_> {
    /// This destination's files that are wanted, from old to new.
    pub(super) fn select(&self, is_wanted: &dyn Fn(&Entry) -> bool) -> Vec<Entry> {
        let own = self
            .entries
            .iter()
            .filter(|entry| self.outbox.is_for(entry));
        own.filter(|entry| is_wanted(entry)).cloned().collect()
    }

    pub(super) fn add(&mut self, entry: Entry) {
        if let Err(position) = self.entries.binary_search(&entry) {
            self.entries.insert(position, entry);
        }
    }

    pub(super) fn remove(&mut self, entry: &Entry) -> io::Result<()> {
        self.outbox.remove(entry)?;
        if let Ok(position) = self.entries.binary_search(entry) {
            self.entries.remove(position);
        }
        Ok(())
    }

    /// A process can be killed after it has made a report, and before it has removed its source.
    fn remove_void_files(&mut self) -> io::Result<()> {
        let reports = self.select(&Entry::is_sealed);
        for source in self.select(&Entry::is_unsealed) {
            let is_made_of_it =
                |report: &Entry| report.id == source.id && report.revision >= source.revision;
            if reports.iter().any(is_made_of_it) {
                self.remove(&source)?;
            }
        }
        Ok(())
    }
}
