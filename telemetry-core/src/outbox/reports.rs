//! Keeps sealed reports, and knows which marks they have spent.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use telemetry_format::manifest::Manifest;

use super::entry::{Entry, FileKind};
use super::files::{Outbox, Synced};
use super::lock::Locked;
use super::state::FolderState;
use super::store::Memory;
use crate::count::Usage;
use crate::machine::DAY_S;
use crate::seal::{self, Draws, Occasion, Sealed, Spent, Standing};

impl Outbox {
    pub(super) fn read_sealed(&self, entry: &Entry) -> io::Result<Sealed> {
        let text = self.read(entry)?;
        let (json, rest) = text.split_once('\n').unwrap_or((&text, ""));
        Ok(Sealed {
            json: json.to_owned(),
            time: entry.time,
            ..serde_json::from_str(rest).unwrap_or_default()
        })
    }

    /// `None` for a file that holds no counts, or cannot be read.
    fn unsent_events(&self, entry: &Entry) -> Option<u64> {
        match entry.kind {
            FileKind::Report | FileKind::Marked => Some(self.read_sealed(entry).ok()?.events),
            FileKind::Running | FileKind::Ended | FileKind::Sum => {
                let usage = serde_json::from_str::<Usage>(self.read(entry).ok()?.lines().next()?);
                Some(usage.ok()?.counts.total())
            }
            _ => None,
        }
    }

    /// The marks of the reports that were delivered. `None` if their file is damaged.
    fn delivered_marks(&self, state: &FolderState) -> io::Result<Option<Spent>> {
        match self.read(&self.shared_entry(FileKind::Spent, 0)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Some(state.counted_day.map(Spent::on).unwrap_or_default()))
            }
            text => Ok(serde_json::from_str(&text?).ok()),
        }
    }

    pub(super) fn write_delivered_marks(&self, marks: &Spent) -> io::Result<()> {
        let name = self.shared_entry(FileKind::Spent, 0).to_string();
        self.replace(&name, &serde_json::to_string(marks)?, Synced::Yes)
    }

    fn with_waiting_marks(&self, mut spent: Spent, entries: &[Entry]) -> io::Result<Spent> {
        for entry in entries {
            if entry.kind == FileKind::Marked && self.is_for(entry) {
                spent.merge(self.read_sealed(entry)?.marks);
            }
        }
        Ok(spent)
    }

    /// A copy in memory with the folder's age and marks, and with none of its reports. For the
    /// survey, the copy's answer is due.
    pub(crate) fn copy_for_inspect(&self, is_survey: bool) -> io::Result<Self> {
        let copy = self.in_folder(Arc::new(Memory::default()));
        let (mut state, _) = copy.set_up()?;
        if is_survey {
            state.created = 0;
        } else if let Ok(entries) = self.entries()
            && let Ok(Some(own)) = self.state()
        {
            state = own;
            let delivered = self.delivered_marks(&state)?.unwrap_or_default();
            copy.write_delivered_marks(&self.with_waiting_marks(delivered, &entries)?)?;
        }
        copy.write_state(&state, Synced::No)?;
        Ok(copy)
    }
}

impl Locked<'_> {
    pub(super) fn delivered_marks(&self) -> io::Result<Spent> {
        if let Some(marks) = self.outbox.delivered_marks(&self.state)? {
            return Ok(marks);
        }
        // The file is damaged, and today may have been counted.
        let marks = Spent::on(self.outbox.machine.now() / DAY_S);
        self.outbox.write_delivered_marks(&marks).map(|()| marks)
    }

    pub(super) fn spent(&mut self) -> io::Result<&mut Spent> {
        let spent = match self.spent.take() {
            Some(spent) => spent,
            None => self
                .outbox
                .with_waiting_marks(self.delivered_marks()?, &self.entries)?,
        };
        Ok(self.spent.insert(spent))
    }

    /// Makes a report with the marks that are due. The marks are spent only once the report is kept.
    pub(crate) fn seal(
        &mut self,
        usage: &Usage,
        occasion: Occasion,
        manifest: &Manifest,
    ) -> io::Result<Sealed> {
        let mut usage = usage.clone();
        for dropped in self.select(&|entry| entry.kind == FileKind::Dropped) {
            // No run counts more, so a larger number is damage, and could overflow.
            let events = self.outbox.read(&dropped)?.parse::<u64>().ok();
            usage.counts.events.dropped += events.filter(|events| *events < 1 << 48).unwrap_or(0);
        }
        let standing = if !self.outbox.is_folder {
            Standing::InMemory
        } else if self.state.is_install(self.outbox.machine.now()) {
            Standing::Install {
                created: self.state.created,
                spent: self.spent()?,
            }
        } else {
            Standing::YoungFolder
        };
        Ok(seal::seal(usage, occasion, standing, manifest))
    }

    /// Keeps a report in place of the file that it was made of. After an error, nothing has changed.
    pub(crate) fn keep(&mut self, sealed: Sealed, source: &Entry) -> io::Result<()> {
        let entry = Entry {
            kind: match sealed.marks.is_empty() {
                true => FileKind::Report,
                false => FileKind::Marked,
            },
            time: sealed.time,
            process: String::new(),
            ..source.clone()
        };
        let text = format!("{}\n{}", sealed.json, serde_json::to_string(&sealed)?);
        self.outbox
            .replace(&entry.to_string(), &text, Synced::Yes)?;
        self.add(entry);
        if let Some(spent) = &mut self.spent {
            spent.merge(sealed.marks);
        }
        // The next holder of the lock tries again.
        let _ = self.remove(source);
        for dropped in self.select(&|entry| entry.kind == FileKind::Dropped) {
            let _ = self.remove(&dropped);
        }
        Ok(())
    }

    /// Removes a file, and leaves the number of its unsent events for the next report.
    pub(super) fn discard(&mut self, entry: &Entry) -> io::Result<()> {
        // A file that cannot be read must go too, or the folder would outgrow its bound.
        let events = self.outbox.unsent_events(entry).unwrap_or(0);
        let dropped = entry.as_kind(FileKind::Dropped);
        if events > 0 && self.outbox.create(&dropped, &events.to_string()).is_ok() {
            self.add(dropped);
        }
        self.remove(entry)
    }

    /// The next due date is saved first, so that a kill or a full disk never causes an extra answer.
    pub(crate) fn keep_answer(&mut self, draw: impl FnOnce() -> Option<String>) -> io::Result<()> {
        let (outbox, machine) = (self.outbox, &self.outbox.machine);
        let period = Draws(|| machine.random().map(|bits| bits as u16)).period();
        self.state.answered_until = Some(machine.now() + period.ok_or(ErrorKind::Unsupported)?);
        outbox.write_state(&self.state, Synced::Yes)?;
        let (id, answer) = machine
            .random_id()
            .zip(draw())
            .ok_or(ErrorKind::Unsupported)?;
        let entry = outbox.entry(FileKind::Answer, machine.now(), &id);
        outbox.replace(&entry.to_string(), &answer, Synced::Yes)
    }
}
