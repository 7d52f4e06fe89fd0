//! Asks Slurm whether it is ending the job. A signal does not tell who sent it, or why.

use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// A busy controller must not use up the time that the job has left.
const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JobState {
    Running,
    Cancelled,
    OutOfTime,
}

impl JobState {
    /// `None` if `squeue` is missing, or gives no answer in time.
    pub(crate) fn of(job_id: &str) -> Option<Self> {
        let mut squeue = Command::new("squeue");
        squeue.args(["--noheader", "--states=all", "--format=%A %T %r"]);
        squeue.args(["--jobs", job_id]);
        let (sender, answer) = mpsc::channel();
        thread::spawn(move || sender.send(squeue.output()));
        let rows = String::from_utf8(answer.recv_timeout(TIMEOUT).ok()?.ok()?.stdout).ok()?;
        // The id of an array lists all its jobs.
        let row = rows
            .lines()
            .find_map(|row| row.strip_prefix(job_id)?.strip_prefix(' '))?;
        Some(match row.split_once(' ')? {
            ("TIMEOUT", _) | ("COMPLETING", "TimeLimit") => Self::OutOfTime,
            ("CANCELLED" | "COMPLETING" | "PREEMPTED", _) => Self::Cancelled,
            _ => Self::Running,
        })
    }
}
