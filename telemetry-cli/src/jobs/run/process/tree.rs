//! Finds and stops a process together with all that it started.
//!
//! On Linux that is its descendants, wherever they have gone. Elsewhere it is its process group.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, getpid};

use super::signals::POLL;

/// How long a process that was sent `SIGKILL` is waited for. A process stuck in a driver stays.
const KILL_TIMEOUT: Duration = Duration::from_secs(5);

/// The descendants that this process had from the start, which are the caller's and not the job's.
/// A shell leaves them with `exporter & exec telemetry run`, and with `> >(tee log)`.
static INHERITED: OnceLock<Vec<Pid>> = OnceLock::new();

pub(super) struct ProcessTree {
    /// The processes seen so far, since a process whose parent has died can no longer be traced.
    known: BTreeSet<Pid>,
    group: Option<Pid>,
    spared: Vec<Pid>,
}

struct Process {
    pid: Pid,
    parent: Pid,
    group: Pid,
    dead: bool,
}

impl ProcessTree {
    /// A process, its descendants, and the group that it leads if it leads one.
    pub(super) fn of(pid: Pid) -> Self {
        Self {
            known: [pid].into(),
            group: Some(pid),
            spared: Vec::new(),
        }
    }

    /// This process's descendants and a group, without the subtrees of spared or inherited processes.
    pub(super) fn below(group: Option<Pid>, spared: &[Pid]) -> Self {
        Self {
            known: [getpid()].into(),
            group,
            spared: [spared, inherited()].concat(),
        }
    }

    /// Adds a process and its descendants, even if they are below a spared process.
    pub(super) fn with(mut self, pid: Pid) -> Self {
        self.known.insert(pid);
        self
    }

    /// What to send a signal to, as `kill` takes it: a group is a negative number.
    fn living(&mut self) -> Vec<Pid> {
        let table = table();
        let mut living = if table.is_empty() {
            let group = self.group.map(|group| Pid::from_raw(-group.as_raw()));
            let exists = |pid: &Pid| kill(*pid, None).is_ok();
            let known = || self.known.iter().copied().filter(exists).collect();
            group.filter(exists).map_or_else(known, |group| vec![group])
        } else {
            self.trace(&table);
            self.known.iter().copied().collect::<Vec<_>>()
        };
        living.retain(|pid| *pid != getpid());
        living
    }

    fn trace(&mut self, table: &[Process]) {
        let alive = || table.iter().filter(|process| !process.dead);
        // An id that is free again may be given to a stranger.
        self.known
            .retain(|pid| alive().any(|process| process.pid == *pid));
        loop {
            let before = self.known.len();
            for process in alive().filter(|process| !self.spared.contains(&process.pid)) {
                if self.known.contains(&process.parent) || self.group == Some(process.group) {
                    self.known.insert(process.pid);
                }
            }
            if self.known.len() == before {
                return;
            }
        }
    }

    /// Signals the members that are in one process group, as a terminal would.
    pub(super) fn signal_within(mut self, group: Pid, signal: Signal, spare: SignalExempt) {
        let is_srun =
            |pid| fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"srun\n");
        for pid in self.living() {
            if nix::unistd::getpgid(Some(pid)) == Ok(group)
                && !(spare == SignalExempt::Srun && is_srun(pid))
            {
                send(pid, signal);
            }
        }
    }

    /// Sends `SIGTERM`, and after the timeout `SIGKILL`. Returns whether `SIGTERM` was enough.
    pub(super) fn stop(mut self, timeout: Duration) -> bool {
        for pid in self.living() {
            send(pid, Signal::SIGTERM);
            // A suspended process could not act on the first signal.
            send(pid, Signal::SIGCONT);
        }
        let stopped_in_time = self.wait_until_gone(timeout, None);
        if !stopped_in_time {
            self.wait_until_gone(KILL_TIMEOUT, Some(Signal::SIGKILL));
        }
        stopped_in_time
    }

    /// Sends the signal again and again until all are gone. False if the time is up first.
    fn wait_until_gone(&mut self, time: Duration, signal: Option<Signal>) -> bool {
        let start = Instant::now();
        loop {
            let living = self.living();
            if living.is_empty() || start.elapsed() >= time {
                return living.is_empty();
            }
            living.into_iter().for_each(|pid| send(pid, signal));
            thread::sleep(POLL);
        }
    }
}

/// Sending fails only if the process has just ended or is another user's, and neither can be helped.
fn send(pid: Pid, signal: impl Into<Option<Signal>>) {
    let _ = kill(pid, signal);
}

/// Makes this process the parent of its orphaned descendants, so that a daemon stays in sight.
/// It is called before the first child is started.
pub(crate) fn adopt_orphans() {
    let _ = INHERITED.set(ProcessTree::below(None, &[]).living());
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

pub(super) fn pid_of(child: &std::process::Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

fn inherited() -> &'static [Pid] {
    INHERITED.get().map_or(&[], Vec::as_slice)
}

/// Collects the children that have died, except those in `own`, whose owners wait for them.
pub(super) fn reap_orphans(own: &[Pid]) {
    // An inherited id that became free could go to one of the job's processes, which would be spared.
    let own = [own, inherited()].concat();
    for process in table() {
        if process.dead && process.parent == getpid() && !own.contains(&process.pid) {
            let _ = waitpid(process.pid, Some(WaitPidFlag::WNOHANG));
        }
    }
}

/// The last sweep, which finds something only if a keeper was killed.
pub(crate) fn stop_descendants(timeout: Duration) {
    ProcessTree::below(None, &[]).stop(timeout);
    reap_orphans(&[]);
}

pub(crate) fn is_running(pid: Pid) -> bool {
    kill(pid, None).is_ok() && read(pid).is_none_or(|process| !process.dead)
}

/// Every process, or none where there is no `/proc` of Linux's kind.
fn table() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.map(Pid::from_raw).filter_map(read).collect()
}

fn read(pid: Pid) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name comes in parentheses, and may hold any byte.
    let after_name = stat.rsplit(|byte| *byte == b')').next()?;
    let mut fields = str::from_utf8(after_name).ok()?.split_whitespace();
    let dead = matches!(fields.next()?, "Z" | "X");
    let mut id = || fields.next()?.parse().ok().map(Pid::from_raw);
    Some(Process {
        pid,
        parent: id()?,
        group: id()?,
        dead,
    })
}

/// Which of the job's processes get no SIGTERM from us.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SignalExempt {
    Nobody,
    /// Slurm has signalled the tasks itself. At a SIGTERM, `srun` would kill them at once.
    Srun,
}
