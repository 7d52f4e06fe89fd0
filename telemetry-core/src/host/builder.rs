//! Sets a reporter up: looks at the surroundings, decides, and starts the thread if it may.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::ask::ask_once;
use super::consent::Options;
use super::handle::Handle;
use super::reporter::Reporter;
use crate::capture::Recording;
use crate::decide::Reason;
use crate::decide::variables::{UPLOADER, declared};
use crate::run::{self, Control, Gate, Shared};
use crate::send::Sink;
use crate::{App, NoEvents, Telemetry};

/// The choices that a host makes at run time, before it starts its [`Reporter`].
///
/// ```
/// # #[derive(telemetry_core::Telemetry)] struct Config {}
/// # const APP: telemetry_core::App<Config> =
/// #     telemetry_core::App::new("acme-engine", "1.0.0").entries(&["serve"]);
/// # let (config, no_telemetry_flag) = (Config {}, true);
/// let _reporter = APP
///     .reporter()
///     .user_choice(no_telemetry_flag.then_some(false))
///     .entry("serve")
///     .start(&config);
/// ```
#[must_use = "nothing is reported until `start` is called"]
pub struct ReporterBuilder<C: ?Sized, E = NoEvents> {
    pub(super) app: App<C, E>,
    pub(super) options: Options,
}

impl<C: Telemetry + ?Sized, E: Telemetry> App<C, E> {
    /// Starts reporting, unless the user has opted out. Keep the result until the host ends.
    ///
    /// It shows the notice if that is due, and writes one small file. It waits for no network and no
    /// lock, and never panics. When reporting is off, it starts no thread and does not read the config.
    ///
    /// ```
    /// # #[derive(telemetry_core::Telemetry)] struct Config {}
    /// # const APP: telemetry_core::App<Config> = telemetry_core::App::new("acme-engine", "1.0.0");
    /// # let config = Config {};
    /// let _reporter = APP.start(&config);
    /// ```
    pub fn start(&self, config: &C) -> Reporter<C, E> {
        self.reporter().start(config)
    }

    /// Like [`start`](Self::start), with choices to make first.
    pub fn reporter(&self) -> ReporterBuilder<C, E> {
        ReporterBuilder {
            app: *self,
            options: Options::default(),
        }
    }
}

impl<C: Telemetry + ?Sized, E: Telemetry> ReporterBuilder<C, E> {
    /// Passes on what the user said through the host's own flag or setting, if anything.
    ///
    /// A "no" always wins. A "yes" satisfies an opt-in app, and overrides no opt-out.
    pub fn user_choice(mut self, choice: Option<bool>) -> Self {
        // With a flag and a setting to pass on, the order of the calls must not matter.
        if self.options.user_choice != Some(false) {
            self.options.user_choice = choice.or(self.options.user_choice);
        }
        self
    }

    /// Where reports need a yes, has the start ask for one: in an [opt-in](App::opt_in) app, in one
    /// with the [survey by default](App::survey_by_default), and in a packager's opt-in build.
    ///
    /// The start asks only if stdin and stderr are terminals. It waits for the answer, even in
    /// `start_without_config`. No is the default, and ends the asking for good. After a yes, the
    /// user is asked again when a release collects more.
    pub fn ask(mut self) -> Self {
        self.options.asks = true;
        self
    }

    /// How the host was started. A name that is not among [`App::entries`] is reported as `null`.
    pub fn entry(mut self, name: &str) -> Self {
        self.options.entry = declared(self.app.declaration.entries, name);
        self
    }

    /// Delivers reports to `sink` in place of the declared endpoint. The user's
    /// `<APP>_TELEMETRY_ENDPOINT` comes before both.
    pub fn sink(mut self, sink: impl Sink) -> Self {
        self.options.sink = Some(Box::new(sink));
        self
    }

    /// Adds a header, such as an API key, to each request to the declared endpoint, and to no other.
    /// If it is not a valid one, or is `Host`, `Content-Type`, `Content-Length` or
    /// `Transfer-Encoding`, reporting is off. The HTTP client logs headers at trace level.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.options.http.add_header(name, value);
        self
    }

    /// Trusts the certificates in this PEM text, beside Mozilla's and the system's. If it holds none,
    /// reporting is off.
    pub fn root_certificate(mut self, pem: impl AsRef<[u8]>) -> Self {
        self.options.http.add_roots(pem.as_ref());
        self
    }

    /// Hands the notice to `show`, in place of printing it: for a daemon, a window or JSON logs.
    /// That counts as writing the notice to a log. `show` is called before `start` returns, if the
    /// notice is due.
    pub fn notice(mut self, show: impl FnOnce(&str) + Send + 'static) -> Self {
        self.options.notice = Some(Box::new(show));
        self
    }

    /// Where the reporter keeps its folder `telemetry`, such as the host's data folder. The user's
    /// `<APP>_TELEMETRY_STATE` comes before it. Give the same to `run_if_asked` or `run`.
    pub fn state_dir(mut self, path: impl Into<std::path::PathBuf>) -> Self {
        self.options.state_dir = Some(path.into());
        self
    }

    /// Calls `record` before each heartbeat and stop report, to take the app's snapshots. A
    /// `snapshot` event counts only if it is recorded through that handle, during that call.
    ///
    /// `record` runs on the reporter's thread, and never when reporting is off. At exit the host
    /// waits for it, for 3 s at most. If it panics, that report has no snapshots.
    pub fn before_report(mut self, mut record: impl FnMut(&Handle<E>) + Send + 'static) -> Self {
        self.options.before_report = Some(Box::new(move |shared| {
            record(&Handle::for_snapshots(shared))
        }));
        self
    }

    /// Starts reporting, as [`App::start`] does.
    pub fn start(self, config: &C) -> Reporter<C, E> {
        self.start_with(Some(config))
    }

    /// Starts before the config is read, so that a run whose config is bad is counted too.
    ///
    /// Nothing is printed or sent before the first [`update`](Reporter::update),
    /// [`finish`](Reporter::finish) or drop, so [`opt_out`](Reporter::opt_out) is still in time.
    ///
    /// A config that cannot be read may hold the user's "no". So a run that never gets a config
    /// sends nothing, and waits in the folder for a later run that has one. It sends its stop report
    /// by itself only if it was given a yes, or an endpoint of the user's own.
    pub fn start_without_config(self) -> Reporter<C, E> {
        self.start_with(None)
    }

    fn start_with(self, config: Option<&C>) -> Reporter<C, E> {
        let (app, mut options) = (&self.app.declaration, self.options);
        let mut consent = options.resolve_consent(app);
        if options.asks && ask_once(app, &consent) {
            consent = options.resolve_consent(app);
        }
        let (mut status, opt_out) = (consent.status.clone(), consent.apply_opt_out());
        let mut deployment = consent.variables.deployment();
        if consent.variables.get(UPLOADER).is_some() {
            status.reason = Reason::Uploading;
        }
        let gate = options.gate(app, &consent);
        if matches!(gate, Gate::Closed) {
            status.reason = Reason::NoticeNotShown;
        }
        let is_wanted = status.is_on() || status.inspecting;
        let Some(details) = consent.details.as_ref().filter(|_| is_wanted) else {
            return Reporter::new(self.app, status, deployment, Handle::off(opt_out));
        };

        deployment = deployment.or_else(|| details.memory.machine.random_id());
        options.role = consent.variables.role(app);
        options.deployment = deployment.clone();
        let shared = Arc::new(Shared::new(app, Arc::clone(&opt_out)));
        shared
            .lacks_notice
            .store(gate.blocks_counting(), Ordering::Relaxed);
        let Some(driver) = options.driver(app, consent, gate, &shared) else {
            status.reason = Reason::Unavailable;
            return Reporter::new(self.app, status, deployment, Handle::off(opt_out));
        };
        let control = Control::start(driver, config.map(Recording::of));
        run::finish_at_exit(&control);
        if app.count_panics && !status.is_survey() {
            run::count_panics(&control);
        }
        Reporter::new(self.app, status, deployment, Handle::controlling(control))
    }
}

/// Shows neither headers nor certificates.
impl<C: ?Sized, E> fmt::Debug for ReporterBuilder<C, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("ReporterBuilder")
            .field("app", &self.app)
            .field("user_choice", &self.options.user_choice)
            .field("entry", &self.options.entry)
            .finish_non_exhaustive()
    }
}
