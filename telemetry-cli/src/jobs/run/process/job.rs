//! The job's process.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgid, getpgrp};

use super::signals::{Caught, POLL, STOPS};
use super::tree::{self, ProcessTree, SignalExempt, pid_of};
use super::{Ending, Sidecar, Signals, watch};
use crate::jobs::run::stderr::warn;

pub(crate) struct JobProcess<'a> {
    child: Child,
    /// The job's own process group. At a terminal the job stays in our group, where it can read
    /// the keyboard and Ctrl-Z works.
    group: Option<Pid>,
    guard: Guard,
    timeout: Duration,
    /// Set if the child is a profiler. Finds the job's direct parent, while the job runs.
    inner: Option<Box<dyn Fn() -> Option<Pid> + 'a>>,
}

/// A process that stops the job when the guard's stdin ends, as happens if this process is killed.
struct Guard(Child);

impl<'a> JobProcess<'a> {
    pub(crate) fn start(mut command: Command, timeout: Duration) -> Result<Self> {
        let guard = watch::command("guard", timeout)?
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn();
        let mut guard = Guard(guard.context("cannot start the job's guard")?);

        let own_group = File::open("/dev/tty").is_err();
        if own_group {
            command.process_group(0);
        }
        let child = command.spawn()?;
        if let Some(input) = &mut guard.0.stdin {
            let _ = input.write_all(child.id().to_string().as_bytes());
        }
        Ok(Self {
            group: own_group.then(|| pid_of(&child)),
            child,
            guard,
            timeout,
            inner: None,
        })
    }

    /// Keeps signals from the child, a profiler, which would die of them with its profile unwritten.
    pub(crate) fn signal_only_below(&mut self, inner: impl Fn() -> Option<Pid> + 'a) {
        self.inner = Some(Box::new(inner));
    }

    /// Passes signals on until the job ends, and warns of a sidecar that fails. `before_stop` is
    /// called before a signal that asks the job to stop.
    pub(crate) fn wait(
        &mut self,
        signals: &mut Signals,
        sidecars: &mut [&mut Sidecar],
        mut before_stop: impl FnMut() -> SignalExempt,
    ) -> Result<Ending> {
        let mut own = self.watchers(sidecars);
        own.push(pid_of(&self.child));
        loop {
            if let Some(status) = self.child.try_wait().context("cannot wait for the job")? {
                // Ctrl-C may have killed the job before its signal came through to us.
                let grace = match status.success() {
                    true => Duration::ZERO,
                    false => POLL,
                };
                while signals.next(grace).is_some() {}
                return Ok(Ending::new(status, signals.ctrl_c()));
            }
            for sidecar in &mut *sidecars {
                sidecar.warn_if_failed();
            }
            match signals.next(Duration::from_secs(1)) {
                Some(caught) if caught.signal == Signal::SIGCHLD => tree::reap_orphans(&own),
                Some(caught) if STOPS.contains(&caught.signal) => {
                    self.pass_on(caught, sidecars, before_stop())
                }
                Some(caught) => self.pass_on(caught, sidecars, SignalExempt::Nobody),
                None => {}
            }
        }
    }

    /// Passes signals on for as long as the condition holds.
    pub(crate) fn wait_while(
        &self,
        signals: &mut Signals,
        sidecars: &[&mut Sidecar],
        condition: impl Fn() -> bool,
    ) {
        while condition() {
            let caught = signals.next(4 * POLL);
            if let Some(caught) = caught.filter(|caught| caught.signal != Signal::SIGCHLD) {
                self.pass_on(caught, sidecars, SignalExempt::Nobody);
            }
        }
    }

    fn pass_on(
        &self,
        Caught { signal, typed }: Caught,
        sidecars: &[&mut Sidecar],
        spare: SignalExempt,
    ) {
        let spare = match signal {
            Signal::SIGTERM => spare,
            _ => SignalExempt::Nobody,
        };
        let inner = self.inner.as_ref().filter(|_| cfg!(target_os = "linux"));
        match (self.group, inner.map(|find| find())) {
            // The terminal has sent the signal to the job too.
            (None, _) if typed => {}
            (_, Some(Some(inner))) => {
                let mut spared = self.watchers(sidecars);
                spared.push(pid_of(&self.child));
                if let Ok(group) = getpgid(Some(inner)) {
                    ProcessTree::below(None, &spared)
                        .with(inner)
                        .signal_within(group, signal, spare);
                }
            }
            // Before and after the job, a profiler can still be told to stop.
            (_, Some(None)) if matches!(signal, Signal::SIGUSR1 | Signal::SIGUSR2) => {}
            (Some(group), _) if spare == SignalExempt::Nobody || !cfg!(target_os = "linux") => {
                let _ = killpg(group, signal);
            }
            (group, _) if cfg!(target_os = "linux") => {
                let tree = ProcessTree::below(group, &self.watchers(sidecars));
                tree.signal_within(group.unwrap_or_else(getpgrp), signal, spare);
            }
            _ => ProcessTree::of(pid_of(&self.child)).signal_within(getpgrp(), signal, spare),
        }
    }

    /// Stops what the job has left running.
    pub(crate) fn stop_leftovers(self, sidecars: &[&mut Sidecar]) {
        if !ProcessTree::below(self.group, &self.watchers(sidecars)).stop(self.timeout) {
            warn("the job left processes that ignored SIGTERM; they were killed");
        }
    }

    /// Our children other than the job.
    fn watchers(&self, sidecars: &[&mut Sidecar]) -> Vec<Pid> {
        let keepers = sidecars.iter().map(|sidecar| sidecar.pid());
        keepers.chain([pid_of(&self.guard.0)]).collect()
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
