//! What the process that leads a run notes as its job is stopped, and as it ends.

use super::record_file::{RecordFile, now_ms};
use crate::jobs::record::Stopped;
use crate::jobs::run::process::{Ending, SignalExempt};
use crate::jobs::run::scrape::Scraper;
use crate::jobs::run::slurm::JobState;

pub(super) struct Observer<'a> {
    pub(super) record_file: RecordFile,
    pub(super) scraper: Scraper,
    pub(super) slurm_job: Option<&'a str>,
}

impl Observer<'_> {
    /// Scrapes the services that are still there, and writes why the job is ending before a SIGKILL
    /// can come. Slurm is asked even without a signal, as it may have signalled only the tasks.
    pub(super) fn record_stop(&mut self, was_signalled: bool) -> SignalExempt {
        self.scraper.scrape_before_the_end();
        let state = self.slurm_job.map_or(Some(JobState::Running), JobState::of);
        self.record_file.update(|record| {
            if state == Some(JobState::OutOfTime) {
                record.stopped = Some(Stopped::OutOfTime);
            } else if was_signalled || state == Some(JobState::Cancelled) {
                record.stopped.get_or_insert(Stopped::Cancelled);
            }
        });
        match state {
            Some(JobState::Running) => SignalExempt::Nobody,
            _ => SignalExempt::Srun,
        }
    }

    pub(super) fn job_ended(&mut self, ending: Ending, was_signalled: bool) {
        self.record_file.update(|record| {
            record.ended_ms = Some(now_ms());
            (record.exit_code, record.signal) = ending.code_or_signal();
        });
        self.record_stop(was_signalled);
    }
}
