//! Keeps one run's counts safe: in its file, and then in its reports.

use std::io::{self, ErrorKind};
use std::time::Duration;

use crate::app::Declaration;
use crate::count::Usage;
use crate::machine::start_of_day;
use crate::outbox::{Entry, Kind, Outbox, State};
use crate::seal::Occasion;

/// How long a run waits for the lock. It can seal later, and the host may end at any moment.
const SHORT_PATIENCE: Duration = Duration::from_millis(400);

pub(crate) struct Keeper {
    pub(super) usage: Usage,
    /// Takes the reports that the folder does not.
    pub(super) memory: Outbox,
    folder: Option<Outbox>,
    /// The folder's, once it has been set up.
    pub(super) state: Option<State>,
    /// The folder's files at that time, until the run has begun.
    pub(super) found: Vec<Entry>,
    /// The run's, and its size.
    file: Option<(Entry, usize)>,
    revision: u64,
    /// Whether another process has counted this run, or has deleted it, and it is no session.
    pub(super) is_void: bool,
}

impl Keeper {
    pub(crate) fn new(usage: Usage, memory: Outbox, folder: Option<Outbox>) -> Self {
        Self {
            usage,
            memory,
            folder,
            state: None,
            found: Vec::new(),
            file: None,
            revision: 0,
            is_void: false,
        }
    }

    pub(crate) fn deployment(&self) -> &str {
        &self.usage.deployment
    }

    /// Whether an earlier run has made the folder.
    pub(super) fn has_a_used_folder(&self) -> bool {
        let state = self.folder.as_ref().map(Outbox::state);
        matches!(state, Some(Ok(Some(_))))
    }

    /// Tries again if the last try failed, as on a disk that was full for a moment.
    pub(super) fn set_up(&mut self) {
        if let (None, Some(folder)) = (&self.state, &self.folder) {
            let (state, found) = folder.set_up().ok().unzip();
            (self.state, self.found) = (state, found.unwrap_or_default());
        }
    }

    /// `None` unless it has been set up.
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

    /// When the run's file was written, and its size.
    pub(super) fn saved(&self) -> Option<(u64, usize)> {
        self.file
            .as_ref()
            .map(|(entry, bytes)| (entry.time, *bytes))
    }

    pub(super) fn has_saved_the_end(&self) -> bool {
        matches!(&self.file, Some((entry, _)) if entry.kind == Kind::Ended)
    }

    /// Says whether the folder took the counts.
    pub(super) fn save(&mut self, kind: Kind) -> bool {
        let Some(file) = self.write_next_file(kind, None) else {
            return false;
        };
        self.replace_file(Some(file));
        true
    }

    fn write_next_file(&mut self, kind: Kind, usage: Option<&Usage>) -> Option<(Entry, usize)> {
        self.revision += 1;
        let (folder, usage) = (
            self.folder().filter(|_| !self.is_void)?,
            usage.unwrap_or(&self.usage),
        );
        let entry = folder.run_entry(kind, usage, self.revision);
        let bytes = folder.save_run(&entry, usage).ok()?;
        Some((entry, bytes))
    }

    pub(super) fn replace_file(&mut self, next: Option<(Entry, usize)>) {
        if let (Some((last, _)), Some(folder)) =
            (std::mem::replace(&mut self.file, next), self.folder())
        {
            let _ = folder.remove(&last);
        }
    }

    /// Forgets what was saved, if another process has reported that as `lost` or has deleted it.
    pub(super) fn notice_a_takeover(&mut self) {
        let file_and_folder = self.file.as_ref().zip(self.folder());
        if file_and_folder.is_some_and(|((file, _), folder)| folder.has_taken(file)) {
            self.usage = Usage {
                is_config_reported: false,
                ..self.usage.after_report(self.usage.time)
            };
            (self.file, self.is_void) = (None, !self.usage.is_session);
        }
    }

    /// Makes the session's next report. False if another process has the lock for now.
    pub(super) fn seal(&mut self, occasion: Occasion, app: &Declaration) -> bool {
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
        let source = outbox.run_entry(Kind::Running, &self.usage, self.revision);
        let rest = self.usage.after_report(now);
        let next =
            (occasion != Occasion::Stop).then(|| self.write_next_file(Kind::Running, Some(&rest)));
        let next = next.flatten();
        if let Err(error) = locked.keep(sealed, &source) {
            if let Some(((next, _), folder)) = next.zip(self.folder()) {
                let _ = folder.remove(&next);
            }
            return Err(error);
        }
        self.replace_file(next);
        self.usage = rest;
        Ok(())
    }
}
