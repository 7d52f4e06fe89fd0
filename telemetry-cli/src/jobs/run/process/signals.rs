//! Catches signals, and waits in ways that a signal can end.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::{Context, Result};
use nix::sys::signal::Signal::{self, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::Ending;

pub(super) const POLL: Duration = Duration::from_millis(25);

/// The signals that ask a process to stop.
pub(super) const STOPS: [Signal; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

pub(crate) struct Signals {
    caught: Receiver<Caught>,
    last_stop: Option<Caught>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Caught {
    pub(super) signal: Signal,
    /// Whether a key at the terminal sent the signal, which then goes to each process of the foreground group.
    pub(super) typed: bool,
}

/// A signal ended a wait.
#[derive(Debug)]
pub(crate) struct Interrupted(Caught);

impl Signals {
    pub(crate) fn catch() -> Result<Self> {
        // A child inherits a signal that is ignored, as under `nohup`, only if we leave it so.
        let signals = STOPS.into_iter().chain([SIGUSR1, SIGUSR2, SIGCHLD]);
        let signals = signals.filter(|signal| *signal != SIGHUP || !ignores_hangup());
        let mut signals = SignalsInfo::<WithOrigin>::new(signals.map(|signal| signal as i32))
            .context("cannot catch signals")?;
        let (sender, caught) = mpsc::channel();
        thread::spawn(move || {
            for origin in &mut signals {
                if let Ok(signal) = Signal::try_from(origin.signal) {
                    let typed = matches!(signal, SIGINT | SIGQUIT) && origin.process.is_none();
                    let _ = sender.send(Caught { signal, typed });
                }
            }
        });
        Ok(Self {
            caught,
            last_stop: None,
        })
    }

    /// The next signal, `SIGCHLD` included, if one comes in time.
    pub(super) fn next(&mut self, timeout: Duration) -> Option<Caught> {
        let caught = self.caught.recv_timeout(timeout).ok()?;
        if STOPS.contains(&caught.signal) {
            self.last_stop = Some(caught);
        }
        Some(caught)
    }

    pub(crate) fn asked_to_stop(&self) -> bool {
        self.last_stop.is_some()
    }

    pub(super) fn ctrl_c(&self) -> bool {
        self.last_stop
            .is_some_and(|caught| caught.typed && caught.signal == SIGINT)
    }

    pub(crate) fn sleep(&mut self, time: Duration) -> Result<(), Interrupted> {
        let end = Instant::now() + time;
        while let Some(caught) = self.next(end.saturating_duration_since(Instant::now())) {
            if STOPS.contains(&caught.signal) {
                return Err(Interrupted(caught));
            }
        }
        Ok(())
    }

    /// Tries until there is a value, or returns `None` when the time is up.
    pub(crate) fn poll<T>(
        &mut self,
        timeout: Duration,
        mut attempt: impl FnMut() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let start = Instant::now();
        loop {
            let value = attempt()?;
            if value.is_some() || start.elapsed() >= timeout {
                return Ok(value);
            }
            // A wait that is already long can spare the processor.
            self.sleep((start.elapsed() / 10).clamp(POLL, 10 * POLL))?;
        }
    }
}

fn ignores_hangup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (SIGHUP as i32 - 1)) != 0)
}

impl Interrupted {
    /// As if the signal had killed the job.
    pub(crate) fn ending(&self) -> Ending {
        Ending::new(ExitStatus::from_raw(self.0.signal as i32), self.0.typed)
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "interrupted by {}", self.0.signal)
    }
}

impl std::error::Error for Interrupted {}
