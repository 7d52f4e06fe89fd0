//! What a running host holds.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use super::handle::Handle;
use super::outcome::Outcome;
use crate::capture::Recording;
use crate::decide::variables::{DEPLOYMENT, MODE, NO_USAGE_STATS, ROLE, declared};
use crate::decide::{Level, OptOutFiles, Reason, Status};
use crate::machine::{Machine, ThisMachine};
use crate::{App, NoEvents, Telemetry};
use telemetry_format::manifest::Manifest;

/// Reports for as long as it lives. Dropping it ends the run, as [`finish`](Self::finish) does.
///
/// Start it after you daemonize. In a forked child it does nothing, except that `opt_out` there
/// stops the parent's reports too. Its threads take no signal, never take the lock on stderr, and
/// keep no file or socket open between two reports. They are gone after `finish`, unless a request
/// still hangs. With your `log` at debug level or below, the HTTP client calls your logger from
/// those threads, so a host that forks should filter out `ureq`, `ureq_proto` and `rustls`.
///
/// ```
/// use telemetry_core::{App, Telemetry};
///
/// #[derive(Telemetry)]
/// struct Config {
///     #[telemetry]
///     batch_size: u32,
/// }
///
/// #[derive(Telemetry)]
/// enum Event {
///     CacheFull,
/// }
///
/// const APP: App<Config, Event> = App::new("acme-engine", "1.4.0").roles(&["decode"]);
///
/// let reporter = APP.start(&Config { batch_size: 8 });
/// reporter.record(&Event::CacheFull);
/// reporter.update(&Config { batch_size: 16 });
///
/// let handle = reporter.handle();
/// std::thread::spawn(move || handle.record(&Event::CacheFull));
///
/// let mut worker = std::process::Command::new("acme-worker");
/// worker.envs(reporter.child_env("decode"));
///
/// reporter.shutdown();
/// ```
#[must_use = "reporting stops when this is dropped; bind it, as in `let _reporter = ..`"]
pub struct Reporter<C: ?Sized, E = NoEvents> {
    pub(super) app: App<C, E>,
    status: Status,
    /// Made on demand when reporting is off, as a child may still report.
    deployment: OnceLock<Option<String>>,
    handle: Handle<E>,
}

impl<C: Telemetry + ?Sized, E: Telemetry> Reporter<C, E> {
    pub(super) fn new(
        app: App<C, E>,
        status: Status,
        deployment: Option<String>,
        handle: Handle<E>,
    ) -> Self {
        Self {
            app,
            status,
            deployment: deployment.map_or_else(OnceLock::new, |id| Some(id).into()),
            handle,
        }
    }

    /// Counts an event. Equal events become one count in the next report, and a tally counts each
    /// field on its own.
    #[inline]
    pub fn record(&self, event: &E) {
        self.handle.record(event);
    }

    /// Has the next report carry this config, if what is reported of it has changed.
    pub fn update(&self, config: &C) {
        self.handle.update(|| Recording::of(config));
    }

    /// Says what the host is doing from now on, for the stop report. A name that is not among
    /// [`App::phases`] is reported as `null`.
    pub fn phase(&self, name: &str) {
        self.handle.phase(name);
    }

    /// Ends the run with this outcome. The first call wins, and nothing is counted after it.
    ///
    /// About once a day it waits for the network: for 3 s at most, and for 1 s if no connection is
    /// made. With no folder, or one under an hour old, each session waits.
    pub fn finish(&self, outcome: Outcome) {
        self.handle.finish(outcome);
    }

    /// Passes on a "no" that the user gives while the host runs, as in a settings page.
    ///
    /// Nothing more is sent, not even the stop report, and [`child_env`](Self::child_env) passes
    /// the "no" on. A request that is already on its way is not recalled.
    pub fn opt_out(&self) {
        self.handle.opt_out();
    }

    /// A cheap, cloneable way to record events from other threads.
    #[must_use]
    pub fn handle(&self) -> Handle<E> {
        self.handle.clone()
    }

    /// Whether reports are sent, and why.
    #[must_use]
    pub fn status(&self) -> Status {
        let mut status = self.status.clone();
        if let Some(reason) = self.handle.opt_out.reason().cloned() {
            status.reason = reason;
        } else if self.handle.is_forked() {
            status.reason = Reason::Forked;
        } else if (self.handle.own_run())
            .is_some_and(|shared| shared.lacks_notice.load(Ordering::Relaxed))
        {
            status.reason = Reason::NoticeNotShown;
        }
        status
    }

    /// The variables that make a child process report under this deployment, in `role`.
    ///
    /// They pass on an opt-out, `survey` or `inspect`, and never turn full reports on: the children
    /// of an opt-in app need their own `user_choice`. If you clear a child's environment, pass
    /// `<APP>_TELEMETRY_ENDPOINT` on yourself. A role that is not among [`App::roles`] is reported
    /// as `null`.
    #[must_use]
    pub fn child_env(&self, role: &str) -> Vec<(String, String)> {
        let app = &self.app.declaration;
        let files = OptOutFiles::of(app.name);
        let opted_out = self.status().reason.is_opt_out() || files.opt_out().is_some();
        let is_survey = self.status.level == Level::SurveyByChoice || files.survey().is_some();
        let mode = match self.status.inspecting {
            true => Some("inspect"),
            false => is_survey.then_some("survey"),
        };
        let deployment = self
            .deployment
            .get_or_init(|| ThisMachine::new().random_id());
        let variables = [
            (DEPLOYMENT, deployment.as_deref()),
            // An empty role keeps the child from inheriting this process's.
            (ROLE, Some(declared(app.roles, role).unwrap_or_default())),
            (NO_USAGE_STATS, opted_out.then_some("1")),
            (MODE, mode),
        ];
        let prefix = Manifest::variable_prefix(app.name);
        let set =
            |(name, value): (&str, Option<&str>)| Some((prefix.clone() + name, value?.to_owned()));
        variables.into_iter().filter_map(set).collect()
    }

    /// Ends the run with the outcome `unknown`. Dropping the reporter does the same.
    pub fn shutdown(self) {}
}

impl<C: ?Sized, E> Drop for Reporter<C, E> {
    fn drop(&mut self) {
        match std::thread::panicking() {
            true => self.handle.stop("panic"),
            false => self.handle.finish(Outcome::Unknown),
        }
    }
}

impl<C: ?Sized, E> fmt::Debug for Reporter<C, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Reporter")
            .field("app", &self.app)
            .field("status", &self.status)
            .finish_non_exhaustive()
    }
}
