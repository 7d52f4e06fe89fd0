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

/// How long a process that was sent `SIGKILL` is waited for. One that is stuck in a driver stays.
const AFTER_KILL: Duration = Duration::from_secs(5);

/// The descendants that this process had from the start, which are the caller's and not the job's.
/// A shell leaves them with `exporter & exec telemetry run`, and with `> >(tee log)`.
static INHERITED: OnceLock<Vec<Pid>> = OnceLock::new();

pub(super) struct Family {
    /// Those seen so far, since a process whose parent has died can no longer be traced.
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

impl Family {
    /// A process, its descendants, and the group that it leads if it leads one.
    pub(super) fn of(pid: Pid) -> Self {
        Self {
            known: [pid].into(),
            group: Some(pid),
            spared: Vec::new(),
        }
    }

    /// This process's descendants and a group, without the spared or inherited ones and theirs.
    pub(super) fn below(group: Option<Pid>, spared: &[Pid]) -> Self {
        Self {
            known: [getpid()].into(),
            group,
            spared: [spared, inherited()].concat(),
        }
    }

    /// Adds a process and its descendants, even from below one that is spared.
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

    /// Signals those that are in one process group, as a terminal would.
    pub(super) fn signal_within(mut self, group: Pid, signal: Signal, spare: Spare) {
        let is_srun =
            |pid| fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"srun\n");
        for pid in self.living() {
            if nix::unistd::getpgid(Some(pid)) == Ok(group)
                && !(spare == Spare::Srun && is_srun(pid))
            {
                let _ = kill(pid, signal);
            }
        }
    }

    /// Sends `SIGTERM`, and `SIGKILL` to those that outlast our patience. True if none did.
    pub(super) fn stop(mut self, patience: Duration) -> bool {
        for pid in self.living() {
            let _ = kill(pid, Signal::SIGTERM);
            // One that is stopped could not act on it.
            let _ = kill(pid, Signal::SIGCONT);
        }
        let willing = self.outlast(patience, None);
        if !willing {
            self.outlast(AFTER_KILL, Some(Signal::SIGKILL));
        }
        willing
    }

    /// Sends the signal again and again until all are gone. False if the time is up first.
    fn outlast(&mut self, time: Duration, signal: Option<Signal>) -> bool {
        let start = Instant::now();
        loop {
            let living = self.living();
            if living.is_empty() || start.elapsed() >= time {
                return living.is_empty();
            }
            for pid in living {
                let _ = kill(pid, signal);
            }
            thread::sleep(POLL);
        }
    }
}

/// Makes this process the parent of its orphaned descendants, so that a daemon stays in sight.
/// It is called before the first child is started.
pub(crate) fn adopt_orphans() {
    let _ = INHERITED.set(Family::below(None, &[]).living());
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

pub(super) fn pid_of(child: &std::process::Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

fn inherited() -> &'static [Pid] {
    INHERITED.get().map_or(&[], Vec::as_slice)
}

/// Collects the children that have died, but for those whose status another will ask for.
pub(super) fn reap_orphans(own: &[Pid]) {
    // An inherited id that became free could go to one of the job's processes, and spare it.
    let own = [own, inherited()].concat();
    for process in table() {
        if process.dead && process.parent == getpid() && !own.contains(&process.pid) {
            let _ = waitpid(process.pid, Some(WaitPidFlag::WNOHANG));
        }
    }
}

/// The last sweep, which finds something only if a keeper was killed.
pub(crate) fn stop_descendants(patience: Duration) {
    Family::below(None, &[]).stop(patience);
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
pub(crate) enum Spare {
    Nobody,
    /// Slurm has signalled the tasks itself. At a SIGTERM, `srun` would kill them at once.
    Srun,
}
