//! A program that runs beside the job, under a keeper.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::unistd::Pid;

use super::tree::pid_of;
use super::watch;
use crate::jobs::run::folder;
use crate::jobs::run::stderr::warn;

const LINES_SHOWN: usize = 30;

/// A program's output. The file is kept open, since a later run in the folder renames it.
#[derive(Clone)]
pub(crate) struct Log(Arc<File>);

impl Log {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        Ok(Self(Arc::new(folder::create_rotating(path)?)))
    }

    /// Call this only after the program has ended, since the program shares the file's position.
    pub(crate) fn lines(&self) -> impl Iterator<Item = String> {
        let _ = (&*self.0).rewind();
        BufReader::new(&*self.0).lines().map_while(Result::ok)
    }
}

/// Dropping a sidecar stops its program, and waits until the program has ended.
pub(crate) struct Sidecar {
    name: &'static str,
    keeper: Child,
    log: Log,
    warned: bool,
}

impl Sidecar {
    /// A keeper's command, to which the caller adds the program, its arguments and variables.
    pub(crate) fn keeper(timeout: Duration) -> Result<Command> {
        let mut keeper = watch::command("keep", timeout)?;
        keeper.arg("--");
        Ok(keeper)
    }

    pub(crate) fn start(name: &'static str, mut keeper: Command, log: Log) -> Result<Self> {
        let keeper = keeper
            .stdin(Stdio::piped())
            .stdout(log.0.try_clone()?)
            .spawn();
        Ok(Self {
            keeper: keeper.with_context(|| format!("cannot start {name}"))?,
            name,
            log,
            warned: false,
        })
    }

    pub(super) fn pid(&self) -> Pid {
        pid_of(&self.keeper)
    }

    /// Whether the program succeeded, once it has ended.
    pub(crate) fn outcome(&mut self) -> Option<bool> {
        let status = self.keeper.try_wait().transpose()?;
        Some(status.is_ok_and(|status| status.success()))
    }

    pub(super) fn warn_if_failed(&mut self) {
        if !self.warned && self.outcome() == Some(false) {
            self.warned = true;
            warn(&self.report("ended before the job"));
        }
    }

    /// Stops the program. Warns, and returns false, unless it has stopped cleanly.
    pub(crate) fn stop(&mut self) -> bool {
        self.warn_if_failed();
        let is_clean = self.end();
        if !is_clean && !self.warned {
            warn(&self.report("did not stop cleanly, so data may be missing"));
        }
        is_clean
    }

    /// Stops the program, and says what went wrong with it.
    pub(crate) fn fail(mut self, what: &str) -> anyhow::Error {
        self.end();
        anyhow::Error::msg(self.report(what))
    }

    /// `wait` closes the keeper's input first, which is the order to stop.
    fn end(&mut self) -> bool {
        self.keeper.wait().is_ok_and(|status| status.success())
    }

    fn report(&self, what: &str) -> String {
        let mut last = VecDeque::new();
        for line in self.log.lines() {
            if last.len() == LINES_SHOWN {
                last.pop_front();
            }
            last.push_back(format!("\n  | {line}"));
        }
        let last: String = last.into_iter().collect();
        format!("{} {what}. Its log ends:{last}", self.name)
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        self.end();
    }
}
