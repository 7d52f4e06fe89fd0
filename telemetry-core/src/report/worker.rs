//! The reporter's thread: when reports are made, and how often each is tried.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use super::opt_out::OptOutFiles;
use super::session::{Identity, Kind, Session};
use super::shared::Shared;
use super::status::{Reason, Status};
use crate::app::{Declaration, variable_prefix};
use crate::contain;
use crate::sink::{Endpoint, HttpOptions, Sink, SinkError};

/// The least pause before each try, in milliseconds. Jitter up to doubles it.
const PAUSES_MS: [u64; 3] = [0, 100, 400];
/// The same once the host is waiting to exit.
const HURRIED_PAUSE_MS: u64 = 5;

pub(super) enum Destination {
    Endpoint(Endpoint, HttpOptions),
    Sink(Box<dyn Sink>),
    Stderr,
}

pub(super) struct Worker {
    pub(super) shared: Arc<Shared>,
    pub(super) status: Status,
    pub(super) files: OptOutFiles,
    pub(super) heartbeat_s: u64,
}

struct Stderr;

impl Sink for Stderr {
    fn send(&mut self, report: &str) -> Result<(), SinkError> {
        print_line(report);
        Ok(())
    }
}

impl Worker {
    pub(super) fn run(self, identity: Identity, destination: Destination) {
        contain::panics(|| self.report(identity, destination));
        self.shared.finish();
    }

    fn report(&self, identity: Identity, destination: Destination) -> Option<()> {
        // The host's own thread must not wait on a full pipe, so the notice is printed here.
        if self.status.inspecting {
            print_line(&format!("{} telemetry: {}", identity.app.name, self.status));
        } else if self.status.reason == Reason::Default {
            print_line(&notice(&identity.app));
        }
        let mut sink = match destination {
            Destination::Endpoint(endpoint, options) => endpoint.open(options)?,
            Destination::Sink(sink) => sink,
            Destination::Stderr => Box::new(Stderr),
        };
        let mut session = Session::new(identity);
        let mut kind = Kind::Start;
        loop {
            let report = session.compose(kind, &self.shared);
            session.settle(&report, self.deliver(&report.json, &mut *sink)?);
            kind = match kind {
                Kind::Stop => return Some(()),
                _ if self
                    .shared
                    .wait_for_stop(Duration::from_secs(self.heartbeat_s)) =>
                {
                    Kind::Stop
                }
                _ => Kind::Heartbeat,
            };
        }
    }

    /// Whether the report was delivered, or `None` if nothing more may be sent.
    fn deliver(&self, report: &str, sink: &mut dyn Sink) -> Option<bool> {
        for pause_ms in PAUSES_MS {
            if pause_ms > 0 && self.shared.wait_for_stop(jittered(pause_ms)) {
                std::thread::sleep(jittered(HURRIED_PAUSE_MS));
            }
            if self.shared.is_overdue() || self.has_opted_out() {
                return None;
            }
            match contain::panics(|| sink.send(report)) {
                Some(Ok(())) => return Some(true),
                Some(Err(SinkError::Temporary)) => {}
                Some(Err(SinkError::Permanent)) | None => break,
            }
        }
        Some(false)
    }

    fn has_opted_out(&self) -> bool {
        let file = self.files.find().filter(|_| !self.status.inspecting);
        file.map(|file| self.shared.opt_out_file.set(file))
            .is_some()
    }
}

fn jittered(milliseconds: u64) -> Duration {
    let least = milliseconds * 1000;
    Duration::from_micros(least + getrandom::u64().unwrap_or_default() % least)
}

/// What is sent, where to read more, and how to turn it off.
fn notice(app: &Declaration) -> String {
    let (name, prefix) = (app.name, variable_prefix(app.name));
    let more = app
        .docs_url
        .map(|url| format!("Read more at {url} . "))
        .unwrap_or_default();
    format!(
        "{name} reports its usage: approved settings, counts of events and rough facts about this \
         machine; never paths, prompts or other text.\n\
         {more}See each report with {prefix}_TELEMETRY=inspect. \
         Turn it off with DO_NOT_TRACK=1 or {prefix}_TELEMETRY=off."
    )
}

/// One write, so that lines do not mix with the host's. `eprintln!` panics on a closed stderr.
fn print_line(line: &str) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
