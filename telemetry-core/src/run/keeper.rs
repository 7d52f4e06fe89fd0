//! Keeps one run's counts safe: in its file, and then in its reports.

use std::io::{self, ErrorKind};
use std::time::Duration;

use crate::app::Declaration;
use crate::count::Usage;
use crate::machine::start_of_day;
use crate::outbox::{Entry, FileKind, FolderState, Outbox};
use crate::seal::Occasion;

/// How long a run waits for the lock. The run can seal later, and the host may end at any moment.
const SHORT_PATIENCE: Duration = Duration::from_millis(400);

pub(crate) struct Keeper {
    pub(super) usage: Usage,
    /// Takes the reports that the folder does not.
    pub(super) memory: Outbox,
    /// Whether or not it can be used.
    pub(super) folder: Option<Outbox>,
    /// The folder's state, once the folder has been set up.
    pub(super) state: Option<FolderState>,
    /// The file that has the run's counts, and its size.
    file: Option<(Entry, usize)>,
    revision: u64,
    /// Whether the run is no session, and another process has counted it or deleted its file.
    pub(super) is_taken_over: bool,
}

impl Keeper {
    pub(crate) fn new(usage: Usage, memory: Outbox, folder: Option<Outbox>) -> Self {
        Self {
            usage,
            memory,
            folder,
            state: None,
            file: None,
            revision: 0,
            is_taken_over: false,
        }
    }

    /// Whether an earlier run has made the folder.
    pub(super) fn has_a_used_folder(&self) -> bool {
        let state = self.folder.as_ref().map(Outbox::state);
        matches!(state, Some(Ok(Some(_))))
    }

    /// Sets the folder up, unless that is done, and gives the files that it found there. A try can
    /// fail and a later one work, as on a disk that was full for a moment.
    pub(super) fn set_up(&mut self) -> Option<Vec<Entry>> {
        let folder = self.folder.as_ref().filter(|_| self.state.is_none())?;
        let (state, entries) = folder.set_up().ok()?;
        self.state = Some(state);
        Some(entries)
    }

    /// `None` unless the folder has been set up.
    pub(super) fn folder(&self) -> Option<&Outbox> {
        self.folder.as_ref().filter(|_| self.state.is_some())
    }

    pub(super) fn outboxes(&self) -> Vec<Outbox> {
        self.folder()
            .into_iter()
            .chain([&self.memory])
            .cloned()
            .collect()
    }

    pub(super) fn is_install(&self) -> bool {
        let now = self.memory.machine.now();
        self.state
            .as_ref()
            .is_some_and(|state| state.is_install(now))
    }

    /// When the run's file was written. `None` if the run has no file.
    pub(super) fn saved_at(&self) -> Option<u64> {
        self.file.as_ref().map(|(entry, _)| entry.time)
    }

    /// Whether the folder has so many files like this run's that they should be added up.
    pub(super) fn is_crowded(&self, entries: &[Entry]) -> bool {
        let folder_and_file = self.folder().zip(self.file.as_ref());
        folder_and_file.is_some_and(|(folder, (_, bytes))| folder.is_crowded(entries, *bytes))
    }

    pub(super) fn has_saved_the_end(&self) -> bool {
        matches!(&self.file, Some((entry, _)) if entry.kind == FileKind::Ended)
    }

    /// Says whether the folder took the counts.
    pub(super) fn save(&mut self, kind: FileKind) -> bool {
        let Some(file) = self.write_next_file(kind, None) else {
            return false;
        };
        self.replace_file(Some(file));
        true
    }

    fn write_next_file(&mut self, kind: FileKind, usage: Option<&Usage>) -> Option<(Entry, usize)> {
        self.revision += 1;
        let folder = self.folder().filter(|_| !self.is_taken_over)?;
        let usage = usage.unwrap_or(&self.usage);
        let entry = folder.run_entry(kind, usage, self.revision);
        let bytes = folder.save_run(&entry, usage).ok()?;
        Some((entry, bytes))
    }

    fn replace_file(&mut self, next: Option<(Entry, usize)>) {
        let last = std::mem::replace(&mut self.file, next);
        self.remove_file(last);
    }

    fn remove_file(&self, file: Option<(Entry, usize)>) {
        if let Some((folder, (entry, _))) = self.folder().zip(file) {
            let _ = folder.remove(&entry);
        }
    }

    /// Forgets the saved counts, if another process has reported the run as `lost` or deleted its file.
    pub(super) fn check_for_takeover(&mut self) {
        let file_and_folder = self.file.as_ref().zip(self.folder());
        if file_and_folder.is_some_and(|((file, _), folder)| folder.is_taken_over(file)) {
            self.usage = Usage {
                is_config_reported: false,
                ..self.usage.after_report(self.usage.time)
            };
            self.file = None;
            self.is_taken_over = !self.usage.is_session;
        }
    }

    /// Makes the session's next report. False if another process has the lock for now.
    pub(super) fn seal(&mut self, occasion: Occasion, app: &Declaration) -> bool {
        // A stop comes here only if the folder did not take the run's last file.
        let folder = self
            .folder()
            .filter(|_| occasion != Occasion::Stop)
            .cloned();
        match folder.map(|folder| self.seal_in(&folder, occasion, app)) {
            Some(Ok(())) => true,
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => false,
            _ => self.seal_in(&self.memory.clone(), occasion, app).is_ok(),
        }
    }

    fn seal_in(
        &mut self,
        outbox: &Outbox,
        occasion: Occasion,
        app: &Declaration,
    ) -> io::Result<()> {
        let (mut locked, now) = (outbox.lock(SHORT_PATIENCE)?, outbox.machine.now());
        // First, so that a week's marks are on its earliest reports. What fails is tried next time.
        let _ = locked.seal_finished(start_of_day(now), app);
        let sealed = locked.seal(&self.usage, occasion, &outbox.manifest)?;
        let source = outbox.run_entry(FileKind::Running, &self.usage, self.revision);
        let rest = self.usage.after_report(now);
        let next = match occasion {
            Occasion::Stop => None,
            _ => self.write_next_file(FileKind::Running, Some(&rest)),
        };
        if let Err(error) = locked.keep(sealed, &source) {
            self.remove_file(next);
            return Err(error);
        }
        self.replace_file(next);
        self.usage = rest;
        Ok(())
    }
}
