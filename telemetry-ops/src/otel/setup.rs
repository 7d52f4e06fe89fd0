//! Turns tracing on for the process, and off again.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{error, fmt, process};

use opentelemetry_sdk::metrics::exporter::PushMetricExporter;
use opentelemetry_sdk::trace::SpanExporter;
use tracing::subscriber::NoSubscriber;

use super::error::Warnings;
use super::export::{Pipeline, Registry};
use super::plan::Plan;
use super::running::{self, Running};
use super::span::State;
use super::variables::Variables;
use super::{Catalog, Dropped, SetupError, TracingConfig};

/// Held from the start of one set-up to the end of its shutdown.
static CLAIMED: AtomicBool = AtomicBool::new(false);

impl Catalog {
    /// Sets up tracing for the process. Spans and metrics that were off until now take effect at
    /// their next use.
    ///
    /// # Errors
    ///
    /// If a key, a variable or a declaration is wrong, if the exporter cannot be opened, or if
    /// tracing is on already. A collector that is down is no error, and a value of an `OTEL_`
    /// variable that this library lacks gives a warning on stderr.
    pub fn start(&'static self, config: &TracingConfig) -> Result<Tracing, SetupError> {
        self.builder().start(config)
    }

    /// As [`start`](Self::start), with exporters or a deadline of the host's own.
    pub fn builder(&'static self) -> TracingBuilder {
        TracingBuilder {
            catalog: self,
            registry: Registry::default(),
            deadline: Duration::from_secs(3),
        }
    }
}

/// The host's options for set-up.
///
/// ```
/// # use telemetry_ops::opentelemetry_sdk::{error::OTelSdkResult, trace::{SpanData, SpanExporter}};
/// # use telemetry_ops::{Catalog, TracingConfig};
/// # static CATALOG: Catalog = Catalog::new("acme-engine");
/// #[derive(Debug)]
/// struct Vendor;
///
/// impl SpanExporter for Vendor {
///     async fn export(&self, spans: Vec<SpanData>) -> OTelSdkResult {
///         Ok(())
///     }
/// }
///
/// let mut config = TracingConfig::default();
/// config.exporter = Some("vendor".into());
/// let _tracing = CATALOG.builder().span_exporter("vendor", || Ok(Vendor)).start(&config)?;
/// # Ok::<(), telemetry_ops::SetupError>(())
/// ```
#[must_use = "nothing happens until `start`"]
pub struct TracingBuilder {
    catalog: &'static Catalog,
    registry: Registry,
    deadline: Duration,
}

impl TracingBuilder {
    /// Registers an exporter of spans. `open` is called only if the operator names it. The
    /// exporter runs on a thread of its own, with no async runtime.
    pub fn span_exporter<X: SpanExporter + 'static>(
        mut self,
        name: &str,
        open: impl FnOnce() -> Result<X, Box<dyn error::Error + Send + Sync>> + Send + 'static,
    ) -> Self {
        self.registry.add_spans(name, open);
        self
    }

    /// Registers an exporter of metrics. Under a name that has only a
    /// [`span_exporter`](Self::span_exporter), no metrics are exported.
    pub fn metric_exporter<X: PushMetricExporter>(
        mut self,
        name: &str,
        open: impl FnOnce() -> Result<X, Box<dyn error::Error + Send + Sync>> + Send + 'static,
    ) -> Self {
        self.registry.add_metrics(name, open);
        self
    }

    /// How long shutdown waits for the last export. The default is 3 seconds.
    pub fn shutdown_timeout(mut self, timeout: Duration) -> Self {
        self.deadline = timeout;
        self
    }

    /// Sets up tracing for the process.
    ///
    /// # Errors
    ///
    /// As [`Catalog::start`], and if an exporter's name is taken.
    pub fn start(self, config: &TracingConfig) -> Result<Tracing, SetupError> {
        let (names, variables) = (self.registry.names()?, Variables::of_process());
        let mut warnings = Warnings::default();
        let plan = Plan::resolve(self.catalog, &names, config, variables, &mut warnings)?;
        for warning in warnings.0 {
            // Not through `tracing`: a host need not have a subscriber, least of all this early.
            warn_on_stderr(format_args!("tracing: {warning}"));
        }
        match plan {
            Some(plan) => self.run(plan),
            None => Ok(Tracing(None)),
        }
    }

    pub(super) fn run(self, plan: Plan) -> Result<Tracing, SetupError> {
        let claim = Claim::take()?;
        let destinations = [plan.traces.as_ref(), plan.metrics.as_ref()];
        let (sampler, identity) = (&plan.sampler, &plan.identity);
        let pipeline = Pipeline::open(
            destinations,
            sampler,
            plan.batching,
            identity,
            self.registry,
        )?;
        for span in self.catalog.all_spans() {
            let span = span.declaration();
            let on = pipeline.tracer.is_some() && plan.groups.contains(span.group.name);
            span.set(if on { State::On } else { State::Off });
        }
        for metric in self.catalog.all_metrics() {
            metric.declaration().connect(&pipeline);
        }
        running::replace(Some(Running {
            tracer: pipeline.tracer.clone(),
            inherited: plan.inherited.parent,
            undeclared: Mutex::default(),
        }));
        Ok(Tracing(Some(Box::new(Active {
            catalog: self.catalog,
            plan,
            pipeline,
            deadline: self.deadline,
            process: process::id(),
            _claim: claim,
        }))))
    }
}

/// A closed stderr must not disturb the host, so a failed write is ignored.
fn warn_on_stderr(warning: impl fmt::Display) {
    let _ = io::stderr().write_all(format!("warning: {warning}\n").as_bytes());
}

impl fmt::Debug for TracingBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("TracingBuilder")
            .field("catalog", self.catalog)
            .finish_non_exhaustive()
    }
}

struct Claim(());

impl Claim {
    fn take() -> Result<Self, SetupError> {
        if CLAIMED.swap(true, Ordering::AcqRel) {
            let problem = "tracing is on already, so these declarations come too late; add them \
                           to the first catalog with `including`";
            return Err(SetupError::new("catalog", problem));
        }
        Ok(Self(()))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.store(false, Ordering::Release);
    }
}

/// Keeps tracing on. Dropping it exports what is buffered, so an early return or a panic during
/// start-up loses nothing. Make it before any span, so that it is dropped after them.
#[must_use = "tracing stops when this is dropped"]
pub struct Tracing(Option<Box<Active>>);

struct Active {
    catalog: &'static Catalog,
    plan: Plan,
    pipeline: Pipeline,
    deadline: Duration,
    process: u32,
    _claim: Claim,
}

impl Tracing {
    /// Whether the operator has turned tracing on.
    #[must_use]
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// The id that the processes of this run share, if tracing is on.
    #[must_use]
    pub fn run_id(&self) -> Option<&str> {
        Some(&self.0.as_ref()?.plan.identity.run_id)
    }

    /// The variables that hand a child this config, the run id and the current context. They
    /// replace the child's own config, and turn tracing off there if it is off here.
    ///
    /// Give no rank if `srun`, `mpirun` or `torchrun` will. Exporter headers are not among the
    /// variables: a child inherits them, unless its environment is cleared.
    ///
    /// ```
    /// # static CATALOG: telemetry_ops::Catalog = telemetry_ops::Catalog::new("acme-engine");
    /// # let tracing = CATALOG.start(&Default::default())?;
    /// let mut worker = std::process::Command::new("acme-worker");
    /// worker.envs(tracing.child_env("decode", Some(1)));
    /// # Ok::<(), telemetry_ops::SetupError>(())
    /// ```
    #[must_use]
    pub fn child_env(&self, stage: &str, rank: Option<u32>) -> Vec<(&'static str, OsString)> {
        Plan::child_env(self.0.as_ref().map(|on| &on.plan), stage, rank)
    }

    /// What has been lost so far.
    #[must_use]
    pub fn dropped(&self) -> Dropped {
        let undeclared = || running::with(Running::undeclared).unwrap_or_default();
        self.0
            .as_ref()
            .map_or_else(Dropped::default, |on| on.pipeline.dropped(undeclared()))
    }

    /// Exports what is buffered, turns tracing off, and tells what was lost in all. Dropping does
    /// the same, and tells of a loss in a `tracing` warning, or on stderr if the host has no
    /// subscriber.
    #[must_use = "tell the operator if anything was dropped"]
    pub fn shutdown(mut self) -> Dropped {
        self.stop()
    }

    fn stop(&mut self) -> Dropped {
        let Some(on) = self.0.take() else {
            return Dropped::default();
        };
        if on.process != process::id() {
            // A forked child has none of the threads, and its parent exports what was buffered.
            std::mem::forget(on);
            return Dropped::default();
        }
        let undeclared = running::replace(None).map(|running| running.undeclared());
        for span in on.catalog.all_spans() {
            span.declaration().set(State::Unlisted);
        }
        for metric in on.catalog.all_metrics() {
            metric.declaration().disconnect();
        }
        on.pipeline
            .close(on.deadline, undeclared.unwrap_or_default())
    }
}

impl Drop for Tracing {
    fn drop(&mut self) {
        let dropped = self.stop();
        if dropped.is_empty() {
            return;
        }
        if tracing::dispatcher::get_default(|subscriber| subscriber.is::<NoSubscriber>()) {
            warn_on_stderr(dropped);
        } else {
            tracing::warn!(target: "telemetry_ops", "{dropped}");
        }
    }
}

impl fmt::Debug for Tracing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Tracing")
            .field("run_id", &self.run_id())
            .finish_non_exhaustive()
    }
}
