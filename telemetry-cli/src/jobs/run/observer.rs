//! What the process that leads a run notes as its job is stopped, and as it ends.

use super::journal::{Journal, now_ms};
use super::process::{Ending, Spare};
use super::scrape::Scraper;
use super::slurm::State;
use crate::jobs::record::Stopped;

pub(super) struct Observer<'a> {
    pub(super) journal: Journal,
    pub(super) scraper: Scraper,
    pub(super) slurm_job: Option<&'a str>,
}

impl Observer<'_> {
    /// Scrapes the services that are still there, and writes why the job is ending before a SIGKILL
    /// can come. Slurm is asked even without a signal, as it may have signalled only the tasks.
    pub(super) fn last_look(&mut self, was_signalled: bool) -> Spare {
        self.scraper.scrape_before_the_end();
        let state = self.slurm_job.map_or(Some(State::Running), State::of);
        self.journal.update(|record| {
            if state == Some(State::OutOfTime) {
                record.stopped = Some(Stopped::OutOfTime);
            } else if was_signalled || state == Some(State::Cancelled) {
                record.stopped.get_or_insert(Stopped::Cancelled);
            }
        });
        match state {
            Some(State::Running) => Spare::Nobody,
            _ => Spare::Srun,
        }
    }

    pub(super) fn job_ended(&mut self, ending: Ending, was_signalled: bool) {
        self.journal.update(|record| {
            record.ended_ms = Some(now_ms());
            (record.exit_code, record.signal) = ending.code_or_signal();
        });
        self.last_look(was_signalled);
    }
}
