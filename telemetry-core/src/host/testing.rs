//! For a host's own tests: see what would be sent, and assert what would not.
//!
//! Nothing here asks for consent, starts a thread or can reach a sink. Reports stay in memory.

use std::ops::Deref;
use std::sync::{Arc, mpsc};

use super::builder::ReporterBuilder;
use super::handle::Handle;
use super::reporter::Reporter;
use crate::capture::Recording;
use crate::decide::{Reason, Status};
use crate::machine::{Machine, ThisMachine};
use crate::outbox::Outbox;
use crate::run::{Run, Shared};
use crate::send::{Courier, Sink, SinkError};
use crate::{App, NoEvents, Telemetry};
use telemetry_format::json::quoted;

/// A [`Reporter`] whose reports are kept in memory, and made when the test asks.
///
/// It dereferences to the `Reporter`, so the code under test takes that or its handle as usual.
///
/// ```
/// use telemetry_core::{App, Telemetry, testing::TestReporter};
///
/// #[derive(Telemetry)]
/// struct Config {
///     api_key: String,
/// }
///
/// #[derive(Telemetry)]
/// enum Event {
///     Failed { reason: String },
/// }
///
/// const APP: App<Config, Event> = App::new("acme-engine", "1.4.0");
///
/// let mut reporter = TestReporter::start(&APP, &Config { api_key: "sk-live-123".into() });
/// reporter.record(&Event::Failed { reason: "/home/me/model".into() });
///
/// assert!(reporter.heartbeat().contains(r#"[{"count":1,"fields":{},"name":"Failed"}]"#));
/// reporter.assert_never_sends(&["sk-live-123", "/home/me"]);
/// ```
pub struct TestReporter<C: ?Sized, E = NoEvents> {
    reporter: Reporter<C, E>,
    shared: Arc<Shared>,
    run: Run,
    reports: Vec<String>,
}

struct Collector(mpsc::Sender<String>);

impl Sink for Collector {
    fn send(&mut self, report: &str) -> Result<(), SinkError> {
        self.0
            .send(report.to_owned())
            .map_err(|_| SinkError::Permanent)
    }
}

impl<C: Telemetry + ?Sized, E: Telemetry> TestReporter<C, E> {
    /// Makes the start report, whatever the environment says.
    #[must_use]
    pub fn start(app: &App<C, E>, config: &C) -> Self {
        Self::from_builder(app.reporter(), config)
    }

    /// The same, with the builder's `entry` and `before_report`. Its sink is never called.
    ///
    /// # Panics
    ///
    /// If the system gives no random numbers.
    #[must_use]
    pub fn from_builder(builder: ReporterBuilder<C, E>, config: &C) -> Self {
        let ReporterBuilder { app, mut options } = builder;
        let declaration = &app.declaration;
        let machine = Arc::new(ThisMachine::new());
        options.deployment = machine.random_id();
        let mut plan = options.plan(declaration);
        // A daily app's runs would be added up, and a test is to see each report.
        plan.app.daily = None;
        let shared = Arc::new(Shared::new(declaration, Arc::default()));
        shared.update(Recording::of(config));
        let memory = Outbox::in_memory(declaration, "", machine);
        let run = options.run(plan, memory, None, &shared);
        let status = Status::of(Reason::Default);
        let mut this = Self {
            reporter: Reporter::new(app, status, options.deployment, Handle::of(&shared)),
            run: run.expect("the system gives random numbers"),
            shared,
            reports: Vec::new(),
        };
        this.report(Run::step);
        this
    }

    /// Makes a heartbeat report of what was recorded and updated since the last report. After
    /// [`Reporter::opt_out`] there is none, and the text is empty.
    pub fn heartbeat(&mut self) -> &str {
        self.report(|run| _ = run.seal_heartbeat(true))
    }

    /// The reports so far, as the bytes that a server would receive.
    #[must_use]
    pub fn reports(&self) -> &[String] {
        &self.reports
    }

    /// Makes the stop report, with the outcome of any [`Reporter::finish`], and returns all reports.
    #[must_use]
    pub fn stop(mut self) -> Vec<String> {
        self.report(|run| _ = run.end());
        self.reports
    }

    /// Makes a heartbeat report, so that nothing is pending, and searches all reports for each
    /// secret, ignoring ASCII case. Use secrets too long to turn up in a random id by chance.
    ///
    /// # Panics
    ///
    /// If a secret is found. Also if there is none to look for, or the config could not be
    /// captured, as the search would then prove nothing.
    #[track_caller]
    pub fn assert_never_sends(&mut self, secrets: &[impl AsRef<str>]) {
        assert!(
            !secrets.is_empty() && secrets.iter().all(|secret| !secret.as_ref().is_empty()),
            "give at least one secret, and no empty one"
        );
        self.heartbeat();
        for report in &self.reports {
            assert!(
                !report.contains(r#""capture_succeeded":false"#),
                "the config could not be captured: a `with` function panicked, or two keys are equal"
            );
            let lower = report.to_ascii_lowercase();
            for (position, secret) in secrets.iter().enumerate() {
                let quoted = quoted(secret.as_ref()).to_ascii_lowercase();
                if let Some(at) = lower.find(&quoted[1..quoted.len() - 1]) {
                    // Test logs are often public, so the message names the key and not the secret.
                    let key = report[..at]
                        .rsplit_once("\":")
                        .and_then(|(before, _)| before.rsplit('"').next());
                    panic!(
                        "secret {position} would be sent, at or after the key `{}`",
                        key.unwrap_or_default()
                    );
                }
            }
        }
    }

    fn report(&mut self, seal: fn(&mut Run)) -> &str {
        if self.shared.opt_out.reason().is_some() {
            return "";
        }
        seal(&mut self.run);
        let (collector, collected) = mpsc::channel();
        Courier::new(Box::new(Collector(collector))).send(&self.run.outboxes(), "", &|| true);
        self.reports.extend(collected.try_iter());
        self.reports.last().map_or("", String::as_str)
    }
}

impl<C: ?Sized, E> Deref for TestReporter<C, E> {
    type Target = Reporter<C, E>;

    fn deref(&self) -> &Reporter<C, E> {
        &self.reporter
    }
}

impl<C: ?Sized, E> std::fmt::Debug for TestReporter<C, E> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("TestReporter")
            .field("reports", &self.reports)
            .finish_non_exhaustive()
    }
}
