//! Joins the SDK's providers to an exporter, and closes them within a deadline.

mod batching;
mod console;
mod headers;
mod lines;
mod losses;
mod otlp;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use opentelemetry::InstrumentationScope;
use opentelemetry::metrics::{Meter, MeterProvider};
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::metrics::exporter::PushMetricExporter;
use opentelemetry_sdk::metrics::{MeterProviderBuilder, SdkMeterProvider};
use opentelemetry_sdk::trace::{Sampler, SdkTracer, SdkTracerProvider, SpanExporter};

pub(super) use self::batching::Batching;
use self::console::Console;
pub(super) use self::lines::LinesExporter;
pub use self::losses::Dropped;
pub(super) use self::losses::Losses;
use self::losses::SpanQueue;
pub(super) use self::otlp::Collector;
use super::identity::Identity;
use super::{Exporter, SetupError};

/// The name, unit and description of the library's own metric.
pub(super) const SPANS_DROPPED: (&str, &str, &str) = (
    "telemetry.spans.dropped",
    "{span}",
    "Spans that were lost to a full queue or a failed export.",
);

type Opened<T> = Result<T, Box<dyn Error + Send + Sync>>;
type Opener<T> = Box<dyn FnOnce(&Arc<Losses>) -> Opened<T> + Send>;

/// The host's own exporters, by name.
#[derive(Default)]
pub(super) struct Registry {
    spans: BTreeMap<String, Opener<SpanQueue>>,
    metrics: BTreeMap<String, Opener<MeterProviderBuilder>>,
    taken: Option<String>,
}

impl Registry {
    pub(super) fn add_spans<X: SpanExporter + 'static>(
        &mut self,
        name: &str,
        open: impl FnOnce() -> Opened<X> + Send + 'static,
    ) {
        let open: Opener<SpanQueue> = Box::new(|losses| Ok(losses.spans(open()?)));
        self.taken = register(&mut self.spans, name, open).or(self.taken.take());
    }

    pub(super) fn add_metrics<X: PushMetricExporter>(
        &mut self,
        name: &str,
        open: impl FnOnce() -> Opened<X> + Send + 'static,
    ) {
        let open: Opener<MeterProviderBuilder> = Box::new(|losses| Ok(losses.metrics(open()?)));
        self.taken = register(&mut self.metrics, name, open).or(self.taken.take());
    }

    pub(super) fn names(&self) -> Result<Vec<&str>, SetupError> {
        if let Some(name) = &self.taken {
            let problem = format!("the host registers the name {name:?}, which is taken");
            return Err(SetupError::new("exporter", problem));
        }
        let (spans, metrics) = (self.spans.keys(), self.metrics.keys());
        let only_metrics = metrics.filter(|name| !self.spans.contains_key(*name));
        Ok(spans.chain(only_metrics).map(String::as_str).collect())
    }
}

/// Gives the name back if it is taken.
fn register<T>(exporters: &mut BTreeMap<String, T>, name: &str, open: T) -> Option<String> {
    let free = match Exporter::from(name) {
        Exporter::Named(name) => exporters.insert(name, open).is_none(),
        _ => false,
    };
    (!free).then(|| name.to_owned())
}

fn opened<T>(
    name: &str,
    open: Option<Opener<T>>,
    losses: &Arc<Losses>,
) -> Result<Option<T>, SetupError> {
    let failed = |error| SetupError::new("exporter", format!("{name:?} cannot be opened: {error}"));
    open.map(|open| open(losses)).transpose().map_err(failed)
}

pub(super) enum Destination {
    Otlp(Box<Collector>),
    File(PathBuf),
    Console,
    Named(String),
}

pub(super) struct Pipeline {
    pub(super) tracer: Option<SdkTracer>,
    pub(super) meter: Option<Meter>,
    traces: Option<SdkTracerProvider>,
    metrics: Option<SdkMeterProvider>,
    pub(super) losses: Arc<Losses>,
}

impl Pipeline {
    pub(super) fn open(
        [traces, metrics]: [Option<&Destination>; 2],
        sampler: &Sampler,
        batching: Batching,
        identity: &Identity,
        mut registry: Registry,
    ) -> Result<Self, SetupError> {
        let losses = Arc::new(Losses::new(batching));
        let queue = match traces {
            None => None,
            Some(Destination::Otlp(collector)) => Some(losses.spans(collector.spans(&losses)?)),
            Some(Destination::File(path)) => Some(losses.spans(LinesExporter::append(path)?)),
            Some(Destination::Console) => Some(losses.spans(Console::new(identity))),
            Some(Destination::Named(name)) => opened(name, registry.spans.remove(name), &losses)?,
        };
        let reader = match metrics {
            None => None,
            Some(Destination::Otlp(collector)) => Some(losses.metrics(collector.metrics(&losses)?)),
            Some(Destination::File(path)) => Some(losses.metrics(LinesExporter::append(path)?)),
            Some(Destination::Console) => Some(losses.metrics(Console::new(identity))),
            Some(Destination::Named(name)) => opened(name, registry.metrics.remove(name), &losses)?,
        };

        let traces = queue.map(|queue| {
            SdkTracerProvider::builder()
                .with_span_processor(queue)
                .with_sampler(sampler.clone())
                .with_resource(identity.resource())
                .build()
        });
        let metrics = reader.map(|reader| reader.with_resource(identity.resource()).build());
        let scope = || InstrumentationScope::builder(env!("CARGO_PKG_NAME")).build();
        let tracer = traces.as_ref().map(|sdk| sdk.tracer_with_scope(scope()));
        let meter = metrics.as_ref().map(|sdk| sdk.meter_with_scope(scope()));
        if let (Some(meter), Some(_)) = (&meter, &tracer) {
            let ((name, unit, description), losses) = (SPANS_DROPPED, Arc::clone(&losses));
            meter
                .u64_observable_counter(name)
                .with_unit(unit)
                .with_description(description)
                .with_callback(move |counter| counter.observe(losses.spans_lost(), &[]))
                .build();
        }
        Ok(Self {
            tracer,
            meter,
            traces,
            metrics,
            losses,
        })
    }

    pub(super) fn dropped(&self, undeclared: Vec<&'static str>) -> Dropped {
        self.losses.report(0, undeclared)
    }

    /// Each provider closes on a thread that can be left behind: the SDK ignores the timeout
    /// that it is given for metrics. Metrics close last, so that they count every lost span, and a
    /// stuck export of spans leaves them a quarter of the time.
    pub(super) fn close(self, timeout: Duration, undeclared: Vec<&'static str>) -> Dropped {
        let began = Instant::now();
        let (traces, metrics) = (self.traces, self.metrics);
        let traces = in_background(move || traces.map(|one| one.shutdown_with_timeout(timeout)));
        // Whether or not the export ends in time, each span that is not sent by then counts as lost.
        let _ = traces.recv_timeout(timeout - timeout / 4);
        self.losses.give_up_unsent_spans();
        let metrics = in_background(move || metrics.map(|one| one.shutdown_with_timeout(timeout)));
        let metrics_closed = metrics.recv_timeout(timeout.saturating_sub(began.elapsed()));
        self.losses
            .report(metrics_closed.is_err().into(), undeclared)
    }
}

fn in_background<T>(work: impl FnOnce() -> T + Send + 'static) -> mpsc::Receiver<()> {
    let (done, receiver) = mpsc::channel();
    // Without a thread, dropping `work` closes its provider here.
    let _ = thread::Builder::new().spawn(move || {
        work();
        let _ = done.send(());
    });
    receiver
}
