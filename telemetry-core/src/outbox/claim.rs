//! Hands waiting reports to one sender at a time, and takes note of what became of them.

use std::io;

use telemetry_format::check::{Checked, Checker};

use super::entry::{Entry, FileKind};
use super::files::Outbox;
use super::lock::{Locked, OwnFile, PATIENCE};
use crate::machine::DAY_S;
use crate::seal::Sealed;
use crate::sorted_map::SortedMap;

/// Reports that no other process sends meanwhile, from old to new.
pub(crate) struct Claim<'a> {
    outbox: &'a Outbox,
    reports: Vec<(Entry, Sealed)>,
    _file: OwnFile<'a>,
}

impl Outbox {
    /// The oldest report that waits, and as many more as fit into `room` bytes. `accepted` is the
    /// user's list of manifests, which holds for the reports of earlier releases too.
    pub(crate) fn claim(
        &self,
        mut room: usize,
        only_answers: bool,
        accepted: Option<&str>,
    ) -> io::Result<Option<Claim<'_>>> {
        let is_wanted = |entry: &Entry| {
            self.is_for(entry)
                && entry.is_sealed()
                && (!only_answers || entry.kind == FileKind::Answer)
        };
        if !self.entries().unwrap_or_default().iter().any(is_wanted) {
            return Ok(None);
        }
        let mut locked = self.lock(PATIENCE)?;
        locked.tidy();
        let claims = locked.select(&|entry| entry.kind == FileKind::Claim);
        let claimed: String = claims
            .iter()
            .filter_map(|claim| self.read(claim).ok())
            .collect();
        let (mut reports, mut checkers) = (Vec::new(), SortedMap::default());
        for entry in
            locked.select(&|entry| is_wanted(entry) && !claimed.contains(&entry.to_string()))
        {
            let sealed = self.read_sealed(&entry)?;
            if checkers.get(&entry.manifest).is_none() && self.is_folder {
                checkers.insert(entry.manifest.clone(), self.checker(&entry, accepted)?);
            }
            if checkers
                .get(&entry.manifest)
                .is_some_and(|checker| !passes(checker, &entry, &sealed.json))
            {
                locked.remove(&entry)?;
            } else if reports.is_empty() || sealed.json.len() < room {
                room = room.saturating_sub(sealed.json.len() + 1);
                reports.push((entry, sealed));
            } else {
                break;
            }
        }
        if reports.is_empty() {
            return Ok(None);
        }
        let names: String = reports
            .iter()
            .map(|(entry, _)| format!("{entry}\n"))
            .collect();
        Ok(Some(Claim {
            outbox: self,
            reports,
            _file: self.own_file(FileKind::Claim, &names)?,
        }))
    }

    /// The checker passes nothing if the entry's manifest is missing, or is not accepted.
    fn checker(&self, entry: &Entry, accepted: Option<&str>) -> io::Result<Checker> {
        let mut checker = Checker::default();
        if let Some(manifest) = self.manifest_of(&entry.manifest)?
            && accepted.is_none_or(|list| list.contains(&manifest.digest))
        {
            let _ = checker.add((*manifest).clone());
        }
        Ok(checker)
    }

    /// The last reports that were sent, from old to new.
    pub(crate) fn log(&self) -> Vec<String> {
        let entries = self.entries().unwrap_or_default();
        let sent = entries.iter().filter(|entry| entry.kind == FileKind::Sent);
        let reports = sent.filter_map(|entry| Some(self.read_sealed(entry).ok()?.json));
        reports.filter(|report| !report.is_empty()).collect()
    }
}

/// What is read back from a folder must hold nothing that its manifest lacks.
fn passes(checker: &Checker, entry: &Entry, report: &str) -> bool {
    checker.check(report.as_bytes()).is_ok_and(|checked| {
        checked.json() == report
            && matches!(checked, Checked::Answer(_)) == (entry.kind == FileKind::Answer)
    })
}

impl Claim<'_> {
    pub(crate) fn reports(&self) -> Vec<&str> {
        self.reports
            .iter()
            .map(|(_, sealed)| &*sealed.json)
            .collect()
    }

    /// Spends the reports' marks for good, and moves the reports to the log.
    pub(crate) fn delivered(self) -> io::Result<()> {
        let (outbox, mut locked) = (self.outbox, self.outbox.lock(PATIENCE)?);
        let (entries, reports): (Vec<_>, Vec<_>) = self.reports.into_iter().unzip();
        if reports.iter().any(|sealed| !sealed.marks.is_empty()) {
            let mut spent = locked.delivered_marks()?;
            reports
                .into_iter()
                .for_each(|sealed| spent.merge(sealed.marks));
            spent.forget_the_past(outbox.machine.now() / DAY_S);
            outbox.write_delivered_marks(&spent)?;
        }
        entries.iter().try_for_each(|entry| locked.log(entry))?;
        locked.tidy();
        Ok(())
    }

    /// Deletes the reports, which gives their marks back. Says whether any was of this session.
    pub(crate) fn give_up(self, session: &str) -> io::Result<bool> {
        let mut locked = self.outbox.lock(PATIENCE)?;
        for (entry, _) in &self.reports {
            locked.discard(entry)?;
        }
        Ok(self.reports.iter().any(|(entry, _)| entry.id == session))
    }
}

impl Locked<'_> {
    fn log(&mut self, report: &Entry) -> io::Result<()> {
        // In the order of sending, whatever the clock does.
        let last = self
            .entries
            .iter()
            .rfind(|entry| entry.kind == FileKind::Sent);
        let next = last.map_or(0, |last| last.time.saturating_add(1));
        let sent = Entry {
            time: next.max(self.outbox.machine.now()),
            ..report.as_kind(FileKind::Sent)
        };
        let store = &self.outbox.store;
        if self.outbox.is_folder && store.rename(&report.to_string(), &sent.to_string()).is_ok() {
            self.add(sent);
        }
        self.remove(report)
    }
}
