//! What a run does when the host ends, and whether the host waits for the network.

use std::ops::Range;

use super::schedule::{LONG_RUN, Run};
use crate::machine::HOUR_S;
use crate::outbox::{Entry, FileKind, Outbox};
use crate::seal::Occasion;

/// An uploader that has not finished after this long never will.
const UPLOAD_S: u64 = 60;

#[derive(PartialEq)]
pub(crate) enum Exit {
    /// What waits is left for a later run.
    Leave,
    /// The host waits while the reports are sent.
    Send,
    /// If the uploader cannot start, [`Run::exit_without_uploader`] follows.
    StartUploader,
}

impl Run {
    pub(crate) fn end(&mut self) -> Exit {
        self.save_the_end();
        let has_an_answer = self.plan.is_survey && self.prepare_answer();
        let (mut entries, is_session) = (self.entries(), self.keeper.usage.is_session);
        if let Some((folder, time)) = self.keeper.folder().zip(self.early_upload(&entries))
            && folder.put_sign(FileKind::Early, time)
        {
            self.seal_finished(u64::MAX);
            entries = self.entries();
        }
        if !is_session {
            self.add_up_if_crowded(&entries);
        }
        let is_daily = self.plan.app.daily.is_some();
        let has_something = match self.keeper.folder() {
            _ if self.plan.is_survey => has_an_answer,
            Some(folder) if is_daily => folder.has_backlog(&entries),
            // The day's first run may be offline every day.
            Some(folder) if !is_session => {
                folder.signs(FileKind::Failed, &entries).next().is_some()
                    && folder.has_backlog(&entries)
            }
            _ => is_session,
        };
        if self.plan.is_inspecting {
            self.seal_finished(u64::MAX);
            Exit::Send
        } else if !has_something {
            Exit::Leave
        } else if is_daily {
            self.daily_exit(&entries)
        } else if self.may_wait(&entries) {
            Exit::Send
        } else {
            Exit::Leave
        }
    }

    /// Ends a short run of a daily app with one write and no lock, so that its exit needs no
    /// thread. False if there is more to do, which [`Self::end`] then does.
    pub(super) fn end_without_a_lock(&mut self) -> bool {
        let plan = &self.plan;
        let is_plain = !plan.is_survey && !plan.is_inspecting && plan.before_report.is_none();
        // A folder that answered the start a moment ago will hardly hang now.
        if !is_plain || plan.app.daily.is_none() || self.machine.uptime() >= LONG_RUN {
            return false;
        }
        self.save_the_end();
        let entries = self.entries();
        let has_to_send = self.has_backlog(&entries) && self.may_send_at_exit(&entries);
        self.keeper.saved_at().is_some()
            && !has_to_send
            && !self.keeper.is_crowded(&entries)
            && self.early_upload(&entries).is_none()
    }

    fn has_backlog(&self, entries: &[Entry]) -> bool {
        let folder = self.keeper.folder();
        folder.is_some_and(|folder| folder.has_backlog(entries))
    }

    /// A daily tool's new user may never come back, so the day's runs leave as soon as the folder
    /// is an install. Any sooner, their values would get no marks. Gives the time of the sign.
    fn early_upload(&self, entries: &[Entry]) -> Option<u64> {
        let time = self
            .keeper
            .state
            .as_ref()?
            .became_install_today(self.machine.now())?;
        let mut done = self.keeper.folder()?.signs(FileKind::Early, entries);
        let is_due = self.plan.app.daily.is_some()
            && !self.plan.is_survey
            && done.all(|done| done != time)
            && self.may_send_at_exit(entries);
        is_due.then_some(time)
    }

    pub(super) fn save_the_end(&mut self) {
        if self.keeper.has_saved_the_end() {
            return;
        }
        self.catch_up();
        if self.plan.is_survey {
            return;
        }
        let outcome = self.shared.outcome().unwrap_or("unknown");
        self.become_session_if_due(!self.has_stepped);
        self.close_the_day();
        self.note_time();
        self.collect_counts(true);
        self.keeper.usage.end_as(outcome);
        if self.keeper.save(FileKind::Ended) {
            if self.keeper.usage.is_session {
                self.seal_finished(self.machine.today());
            }
        } else if self.plan.app.daily.is_none() && !self.keeper.is_taken_over {
            let facts = || self.machine.facts(&self.plan.app);
            self.keeper.usage.system.get_or_insert_with(facts);
            self.keeper.usage.is_session = true;
            self.keeper.seal(Occasion::Stop, &self.plan.app);
        }
    }

    /// If sealing fails, the counts stay in their files for a later run.
    fn seal_finished(&self, until: u64) {
        if let Some(folder) = self.keeper.folder() {
            let _ = folder.seal_finished(until, &self.plan.app);
        }
    }

    /// In an install, one exit a day waits, and one more if it is a failure. Anywhere else there
    /// may be no later run.
    fn may_wait(&self, entries: &[Entry]) -> bool {
        if self.plan.is_local {
            return self.blocked_until(entries).is_none();
        }
        if !self.may_send_at_exit(entries) {
            return false;
        }
        let in_memory = self.keeper.memory.entries().unwrap_or_default();
        let keeps_all = self.keeper.is_install() && !in_memory.iter().any(Entry::waits);
        let Some(folder) = self.keeper.folder().filter(|_| keeps_all) else {
            return true;
        };
        let is_failure = matches!(self.shared.outcome(), Some("error" | "panic"));
        folder.put_todays_sign(FileKind::Waited, entries)
            || (is_failure && folder.put_todays_sign(FileKind::WaitedAgain, entries))
    }

    fn daily_exit(&self, entries: &[Entry]) -> Exit {
        if self.has_upload_aged(UPLOAD_S..u64::MAX, entries) && self.may_send_at_exit(entries) {
            self.exit_without_uploader()
        } else if self.take_upload_turn(entries) {
            Exit::StartUploader
        } else {
            Exit::Leave
        }
    }

    /// Whether a daily tool has to start the uploader as it begins. Some tools never get to their
    /// end, as they are always killed, or call `exec`, or on Windows `std::process::exit`.
    pub(super) fn needs_uploader_at_start(&self, entries: &[Entry]) -> bool {
        self.keeper.saved_at().is_some()
            && (self.has_backlog(entries) || self.keeper.is_crowded(entries))
            && self.keeper.memory.has_a_dead_run(entries)
            && self.take_upload_turn(entries)
    }

    /// Says whether this run is to start the uploader. Of several runs, only one is.
    fn take_upload_turn(&self, entries: &[Entry]) -> bool {
        let put_sign = |folder: &Outbox| folder.put_sign(FileKind::Upload, self.machine.now());
        self.may_send_at_exit(entries)
            && !self.has_upload_aged(0..HOUR_S, entries)
            && self.keeper.folder().is_some_and(put_sign)
    }

    /// Whether an uploader was started so many seconds ago, and has not finished.
    fn has_upload_aged(&self, age_s: Range<u64>, entries: &[Entry]) -> bool {
        let mut started = self.keeper.memory.signs(FileKind::Upload, entries);
        started.any(|time| age_s.contains(&self.machine.now().abs_diff(time)))
    }

    /// Once a day, a run sends what no uploader could.
    pub(crate) fn exit_without_uploader(&self) -> Exit {
        match self.keeper.folder() {
            Some(folder) if folder.put_todays_sign(FileKind::Day, &[]) => {
                folder.remove_signs(FileKind::Upload);
                if !self.plan.is_survey {
                    self.seal_finished(self.machine.today());
                }
                Exit::Send
            }
            _ => Exit::Leave,
        }
    }
}
