//! The one declaration that feeds the reporter, the manifest and the docs.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use crate::Telemetry;
use crate::defaults::Defaults;
use crate::shape::Shape;
use crate::system;

/// Declares a host: its name, its config type `C`, its events `E`, and where reports go.
///
/// ```
/// use telemetry_core::{App, Telemetry};
///
/// #[derive(Telemetry)]
/// struct Config {
///     #[telemetry]
///     threads: u32,
/// }
///
/// #[derive(Telemetry)]
/// enum Event {
///     ModelLoaded { #[telemetry] layers: u16 },
/// }
///
/// const APP: App<Config, Event> = App::new("acme-engine", env!("CARGO_PKG_VERSION"))
///     .endpoint("https://usage.example.com/v1/reports")
///     .docs_url("https://example.com/telemetry")
///     .roles(&["prefill", "decode"])
///     .entries(&["serve", "bench"]);
/// ```
pub struct App<C: ?Sized, E = NoEvents> {
    pub(crate) declaration: Declaration,
    types: PhantomData<fn(&C, &E)>,
}

/// The event type of an [`App`] that has none.
#[derive(Clone, Copy, Debug, Telemetry)]
#[telemetry(crate = crate)]
pub enum NoEvents {}

/// An [`App`] without its type parameters, so that what uses it is compiled once.
#[derive(Clone, Copy)]
pub(crate) struct Declaration {
    pub(crate) name: &'static str,
    pub(crate) version: &'static str,
    pub(crate) endpoint: Option<&'static str>,
    pub(crate) docs_url: Option<&'static str>,
    pub(crate) contact: Option<&'static str>,
    pub(crate) retention: Option<&'static str>,
    pub(crate) roles: &'static [&'static str],
    pub(crate) entries: &'static [&'static str],
    pub(crate) phases: &'static [&'static str],
    pub(crate) count_panics: bool,
    /// Whether the reporter keeps a folder.
    pub(crate) remembers: bool,
    /// The arguments that start the uploader, for an app that reports daily.
    pub(crate) daily: Option<&'static [&'static str]>,
    pub(crate) survey_by_default: bool,
    pub(crate) opt_in: bool,
    pub(crate) heartbeat: Heartbeat,
    /// The text of each manifest file, if the host has named any.
    pub(crate) reviewed: Option<&'static [&'static str]>,
    pub(crate) defaults: Option<Defaults>,
    pub(crate) opt_out_hint: Option<&'static str>,
    pub(crate) subcommand: Option<&'static str>,
    pub(crate) config: &'static Shape,
    pub(crate) events: &'static Shape,
    pub(crate) system: system::Facts,
}

/// The time between a session's reports doubles from the first to the slowest.
#[derive(Clone, Copy)]
pub(crate) struct Heartbeat {
    pub(crate) first_s: u64,
    pub(crate) slowest_s: u64,
}

impl Heartbeat {
    /// At least a second, and short enough to add to a clock reading.
    pub(crate) const fn every(seconds: u64) -> Self {
        let seconds = match seconds {
            0 => 1,
            1..=0xffff_ffff => seconds,
            _ => 0xffff_ffff,
        };
        Self {
            first_s: seconds,
            slowest_s: seconds,
        }
    }
}

impl Declaration {
    /// What comes before `status` or `disable`, if the app has declared that it has such commands.
    pub(crate) fn declared_subcommand(&self) -> Option<String> {
        let of_daily = match self.daily {
            Some([words @ .., "upload"]) if !words.is_empty() => Some(words.join(" ")),
            _ => None,
        };
        self.subcommand.map(str::to_owned).or(of_daily)
    }

    pub(crate) fn subcommand_or_usual(&self) -> String {
        self.declared_subcommand().unwrap_or("telemetry".to_owned())
    }
}

impl<C: Telemetry + ?Sized, E: Telemetry> App<C, E> {
    /// An app with no endpoint, which reports unless its user opts out.
    ///
    /// The name gives the user's variables their prefix: `acme-engine` reads
    /// `ACME_ENGINE_TELEMETRY`. Of the version, reports have `major.minor.patch`, and a pre-release
    /// such as `rc.2`. Any other pre-release becomes `other`.
    #[must_use]
    pub const fn new(name: &'static str, version: &'static str) -> Self {
        const { E::SHAPE.require_events() };
        const { E::SHAPE.refuse_measures(true) };
        const { C::SHAPE.refuse_measures(false) };
        let declaration = Declaration {
            name,
            version,
            endpoint: None,
            docs_url: None,
            contact: None,
            retention: None,
            roles: &[],
            entries: &[],
            phases: &[],
            count_panics: false,
            remembers: true,
            daily: None,
            survey_by_default: false,
            opt_in: false,
            heartbeat: Heartbeat {
                first_s: 600,
                slowest_s: 3600,
            },
            reviewed: None,
            defaults: None,
            opt_out_hint: None,
            subcommand: None,
            config: C::SHAPE,
            events: E::SHAPE,
            system: system::Facts::BASIC,
        };
        Self {
            declaration,
            types: PhantomData,
        }
    }

    /// Where reports go: an `https://` or `http://` URL, or a `file://` one for JSON Lines.
    ///
    /// A file's missing folders are made, and `file://usage.jsonl` is relative to the working
    /// directory. The manifest lists the URL, so put any API key into a header instead.
    #[must_use]
    pub const fn endpoint(mut self, url: &'static str) -> Self {
        self.declaration.endpoint = Some(url);
        self
    }

    /// Where users can read what is collected. The notice at start-up points there.
    #[must_use]
    pub const fn docs_url(mut self, url: &'static str) -> Self {
        self.declaration.docs_url = Some(url);
        self
    }

    /// Whom users can ask about their reports, such as an e-mail address. It only describes: the
    /// field docs and `telemetry status` name it.
    #[must_use]
    pub const fn contact(mut self, contact: &'static str) -> Self {
        self.declaration.contact = Some(contact);
        self
    }

    /// How long you keep reports, such as `13 months`. It only describes, as
    /// [`contact`](Self::contact) does, and deletes nothing.
    #[must_use]
    pub const fn retention(mut self, time: &'static str) -> Self {
        self.declaration.retention = Some(time);
        self
    }

    /// The host's own way to opt out, such as `--no-analytics`. The notice and the field docs name
    /// it. It is only words: the host passes the user's "no" on with `user_choice`.
    #[must_use]
    pub const fn opt_out_hint(mut self, hint: &'static str) -> Self {
        self.declaration.opt_out_hint = Some(hint);
        self
    }

    /// How the host's command line spells what comes before `status` or `disable`, such as
    /// `--telemetry`. The default is `telemetry`.
    ///
    /// `run_if_asked` looks for these words, and the notice names them. The field docs list the
    /// commands only if you call this, or [`daily`](Self::daily).
    #[must_use]
    pub const fn subcommand(mut self, words: &'static str) -> Self {
        self.declaration.subcommand = Some(words);
        self
    }

    /// The roles that the processes of one deployment can have. No other is ever reported.
    #[must_use]
    pub const fn roles(mut self, roles: &'static [&'static str]) -> Self {
        self.declaration.roles = roles;
        self
    }

    /// The ways in which the host can be started. No other is ever reported.
    #[must_use]
    pub const fn entries(mut self, entries: &'static [&'static str]) -> Self {
        self.declaration.entries = entries;
        self
    }

    /// Reports only from a build whose manifest is one of these: the text of each `manifest.json`
    /// that was reviewed, as from `include_str!`.
    ///
    /// An app without this call sends nothing. Neither does a build in which a cargo feature or a
    /// `cfg` has added a key, and its status says why. The call changes no manifest, so an empty
    /// file is a fine start.
    ///
    /// ```
    /// # #[derive(telemetry_core::Telemetry)] struct Config {}
    /// # macro_rules! include_str { ($path:literal) => { "" } }
    /// const APP: telemetry_core::App<Config> = telemetry_core::App::new("acme-engine", "1.4.0")
    ///     .reviewed(&[
    ///         include_str!("../telemetry/cpu/manifest.json"),
    ///         include_str!("../telemetry/gpu/manifest.json"),
    ///     ]);
    /// ```
    #[must_use]
    pub const fn reviewed(mut self, manifests: &'static [&'static str]) -> Self {
        self.declaration.reviewed = Some(manifests);
        self
    }

    /// What the host can be doing when it ends, as it tells `Reporter::phase`. No other is ever
    /// reported.
    #[must_use]
    pub const fn phases(mut self, phases: &'static [&'static str]) -> Self {
        self.declaration.phases = phases;
        self
    }

    /// Has reports count the host's panics, also those that it survives, and has a panic that
    /// aborts send the stop report first. A report names where they happened: the line, the
    /// column and 12 bits of a hash of the file's name. No message or stack is read.
    ///
    /// While reporting is on, `start` puts a panic hook before the host's. So set yours earlier, or
    /// have it call the one that it replaces.
    ///
    /// A panic that the reporter itself catches, as in a `with` function, is not counted.
    #[must_use]
    pub const fn count_panics(mut self) -> Self {
        self.declaration.count_panics = true;
        self
    }

    /// Makes off the default: nothing is reported unless the user says yes.
    #[must_use]
    pub const fn opt_in(mut self) -> Self {
        self.declaration.opt_in = true;
        self
    }

    /// Fixes the time between a session's reports, in whole seconds and at least one. Otherwise it
    /// is 10, 20 and 40 minutes, and then an hour.
    #[must_use]
    pub const fn heartbeat(mut self, every: Duration) -> Self {
        self.declaration.heartbeat = Heartbeat::every(every.as_secs());
        self
    }

    /// For a host that may write nothing. The reporter then keeps no folder.
    ///
    /// Installs cannot be counted, a kill is not reported, and what cannot be sent before the exit
    /// is lost. Every run shows the notice, and waits for its reports at exit.
    #[must_use]
    pub const fn without_state(mut self) -> Self {
        self.declaration.remembers = false;
        self
    }

    /// For a short-lived tool: its runs are added up, and none waits for the network.
    ///
    /// The first run on a later day starts the host's own program, detached, with these
    /// `arguments`, such as `["telemetry", "upload"]`. So does a new user's first run after an
    /// hour. The arguments must lead to `run_if_asked` or `run`,
    /// and all but the last are the [`subcommand`](Self::subcommand).
    ///
    /// Give that builder the same sink, headers and certificates as a run's. The uploader starts in
    /// `/`, so any path has to be absolute.
    #[must_use]
    pub const fn daily(mut self, arguments: &'static [&'static str]) -> Self {
        self.declaration.daily = Some(arguments);
        self
    }

    /// A user who says nothing answers only the survey, whose questions are the fields with
    /// `#[telemetry(survey)]`. Full reports then need a yes, as with [`opt_in`](Self::opt_in).
    #[must_use]
    pub const fn survey_by_default(mut self) -> Self {
        self.declaration.survey_by_default = true;
        self
    }
}

impl<C: Telemetry, E> App<C, E> {
    /// Has reports say which keys differ from the default config, in `overridden`.
    ///
    /// What is reported is compared, so two values in one bucket are equal. `make` is called once,
    /// in `start`, and only if reporting is on. If it gives `None` or panics, reports have no
    /// `overridden`. The defaults are not in the manifest, as they may depend on the machine.
    /// With clap, use `try_parse_from` or the like in `make`: `parse_from` can end the process.
    ///
    /// ```
    /// use telemetry_core::{App, Telemetry, testing::TestReporter};
    ///
    /// #[derive(Default, Telemetry)]
    /// #[telemetry(all)]
    /// struct Config {
    ///     eager: bool,
    ///     threads: u32,
    /// }
    ///
    /// const APP: App<Config> = App::new("acme-engine", "1.4.0").defaults(|| Some(Config::default()));
    ///
    /// let reporter = TestReporter::start(&APP, &Config { eager: false, threads: 8 });
    /// assert!(reporter.reports()[0].contains(r#""overridden":["threads"]"#));
    /// ```
    #[must_use]
    pub const fn defaults(mut self, make: fn() -> Option<C>) -> Self {
        self.declaration.defaults = Some(Defaults::new(make));
        self
    }
}

#[cfg(feature = "nvml")]
impl<C: ?Sized, E> App<C, E> {
    /// Also reports the count, family, memory and CUDA version of the machine's NVIDIA GPUs.
    ///
    /// The driver's library is loaded at run time, on the reporter's thread. A machine without it
    /// reports `"gpu": false`. The `nvml` feature changes nothing unless this is called.
    #[must_use]
    pub const fn gpu_facts(mut self) -> Self {
        self.declaration.system = system::Facts::WITH_GPU;
        self
    }
}

impl<C: ?Sized, E> Clone for App<C, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: ?Sized, E> Copy for App<C, E> {}

impl<C: ?Sized, E> fmt::Debug for App<C, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("App")
            .field("name", &self.declaration.name)
            .field("version", &self.declaration.version)
            .finish_non_exhaustive()
    }
}
