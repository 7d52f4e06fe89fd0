//! Counts what is lost on the way out. The SDK keeps its own counts to itself.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};
use opentelemetry_sdk::metrics::data::ResourceMetrics;
use opentelemetry_sdk::metrics::exporter::PushMetricExporter;
use opentelemetry_sdk::metrics::{
    MeterProviderBuilder, PeriodicReader, SdkMeterProvider, Temporality,
};
use opentelemetry_sdk::trace::{
    BatchConfigBuilder, BatchSpanProcessor, Span, SpanData, SpanExporter, SpanProcessor,
};

use super::Batching;
use crate::locks::lock;

/// What did not reach the backend. `Display` gives it as a sentence for the operator.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// Spans that met a full queue, or whose export failed or was rejected. After shutdown, also
    /// those that were still open or unsent.
    pub spans: u64,
    /// Exports of metrics that failed. Sums are cumulative, so the next export makes up for one.
    pub metric_exports: u64,
    /// Data points of metrics that the collector rejected, and values that a gauge or a followed
    /// counter left out because it already had 2,000 sets of attributes.
    pub metric_points: u64,
    /// The spans and metrics that were used, and that the catalog does not list.
    pub undeclared: Vec<&'static str>,
    /// Why the last loss happened.
    pub cause: Option<String>,
}

impl Dropped {
    /// Whether nothing was lost.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        [self.spans, self.metric_exports, self.metric_points] == [0; 3]
            && self.undeclared.is_empty()
    }
}

impl fmt::Display for Dropped {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (spans, exports) = (self.spans, self.metric_exports);
        write!(
            formatter,
            "tracing dropped {spans} span(s) and {exports} export(s) of metrics"
        )?;
        if let points @ 1.. = self.metric_points {
            write!(formatter, ", and {points} point(s) of metrics")?;
        }
        if let Some(cause) = &self.cause {
            write!(formatter, ": {cause}")?;
        }
        if !self.undeclared.is_empty() {
            let names = self.undeclared.join(", ");
            write!(formatter, "; not in the catalog: {names}")?;
        }
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(in crate::otel) struct Losses {
    batching: Batching,
    started: AtomicU64,
    queued: AtomicU64,
    overflowed: AtomicU64,
    failed: AtomicU64,
    sent: AtomicU64,
    /// The sent spans that the collector rejected.
    rejected: AtomicU64,
    /// Set at shutdown.
    lost_in_all: OnceLock<u64>,
    metric_exports: AtomicU64,
    metric_points: AtomicU64,
    cause: Mutex<Option<String>>,
}

impl Losses {
    pub(super) fn new(batching: Batching) -> Self {
        Self {
            batching,
            ..Self::default()
        }
    }

    pub(super) fn spans(self: &Arc<Self>, exporter: impl SpanExporter + 'static) -> SpanQueue {
        let config = BatchConfigBuilder::default()
            .with_max_queue_size(self.batching.queue_size)
            .with_max_export_batch_size(self.batching.batch_size)
            .with_scheduled_delay(self.batching.span_delay);
        let batches = BatchSpanProcessor::builder(CountedExporter(exporter, Arc::clone(self)));
        let batches = batches.with_batch_config(config.build()).build();
        let losses = Arc::clone(self);
        SpanQueue { batches, losses }
    }

    pub(super) fn metrics(
        self: &Arc<Self>,
        exporter: impl PushMetricExporter,
    ) -> MeterProviderBuilder {
        let reader = PeriodicReader::builder(CountedExporter(exporter, Arc::clone(self)));
        SdkMeterProvider::builder()
            .with_reader(reader.with_interval(self.batching.metric_interval).build())
    }

    pub(super) fn reject_spans(&self, spans: u64) {
        self.rejected.fetch_add(spans, Relaxed);
        self.set_cause("the collector rejected spans".to_owned());
    }

    pub(in crate::otel) fn lose_points(&self, points: u64, cause: &str) {
        self.metric_points.fetch_add(points, Relaxed);
        self.set_cause(cause.to_owned());
    }

    pub(super) fn set_cause(&self, cause: String) {
        *lock(&self.cause) = Some(cause);
    }

    fn set_export_cause(&self, error: &OTelSdkError) {
        match error {
            // The HTTP client has given a better reason than the exporter does.
            OTelSdkError::InternalFailure(text) if text.ends_with("network error") => {}
            OTelSdkError::InternalFailure(text) => self.set_cause(text.clone()),
            other => self.set_cause(other.to_string()),
        }
    }

    pub(super) fn spans_lost(&self) -> u64 {
        let counts =
            [&self.overflowed, &self.failed, &self.rejected].map(|count| count.load(Relaxed));
        let so_far = counts.into_iter().fold(0, u64::saturating_add);
        self.lost_in_all.get().copied().unwrap_or(so_far)
    }

    pub(super) fn give_up_unsent_spans(&self) {
        let (sent, rejected) = (self.sent.load(Relaxed), self.rejected.load(Relaxed));
        let delivered = sent.saturating_sub(rejected);
        self.lost_in_all
            .get_or_init(|| self.started.load(Relaxed).saturating_sub(delivered));
    }

    pub(super) fn report(&self, late_exports: u64, undeclared: Vec<&'static str>) -> Dropped {
        let spans = self.spans_lost();
        let metric_exports = self.metric_exports.load(Relaxed) + late_exports;
        let metric_points = self.metric_points.load(Relaxed);
        let noted = lock(&self.cause).clone();
        let otherwise = match self.overflowed.load(Relaxed) {
            0 => "they were still open or unsent at shutdown",
            _ => "the queue was full; turn off a group, or raise OTEL_BSP_MAX_QUEUE_SIZE",
        };
        Dropped {
            spans,
            metric_exports,
            metric_points,
            undeclared,
            cause: ([spans, metric_exports, metric_points] != [0; 3])
                .then(|| noted.unwrap_or(otherwise.to_owned())),
        }
    }
}

/// Turns away the span that the SDK's queue would have dropped, so that it can be counted.
#[derive(Debug)]
pub(super) struct SpanQueue {
    batches: BatchSpanProcessor,
    losses: Arc<Losses>,
}

impl SpanProcessor for SpanQueue {
    fn on_start(&self, _: &mut Span, _: &opentelemetry::Context) {
        self.losses.started.fetch_add(1, Relaxed);
    }

    fn on_end(&self, span: SpanData) {
        let Self { batches, losses } = self;
        if losses.queued.fetch_add(1, Relaxed) < losses.batching.queue_size as u64 {
            batches.on_end(span);
        } else {
            losses.queued.fetch_sub(1, Relaxed);
            losses.overflowed.fetch_add(1, Relaxed);
        }
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.batches.force_flush()
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.batches.shutdown_with_timeout(timeout)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.batches.set_resource(resource);
    }
}

/// An exporter whose results are counted.
#[derive(Debug)]
struct CountedExporter<X>(X, Arc<Losses>);

impl<X: SpanExporter> SpanExporter for CountedExporter<X> {
    async fn export(&self, spans: Vec<SpanData>) -> OTelSdkResult {
        let (Self(exporter, losses), count) = (self, spans.len() as u64);
        losses.queued.fetch_sub(count, Relaxed);
        let result = exporter.export(spans).await;
        let outcome = match &result {
            Ok(()) => &losses.sent,
            Err(error) => {
                losses.set_export_cause(error);
                &losses.failed
            }
        };
        outcome.fetch_add(count, Relaxed);
        result
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.0.shutdown_with_timeout(timeout)
    }

    fn shutdown(&self) -> OTelSdkResult {
        self.0.shutdown()
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.0.force_flush()
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.0.set_resource(resource);
    }
}

impl<X: PushMetricExporter> PushMetricExporter for CountedExporter<X> {
    async fn export(&self, metrics: &ResourceMetrics) -> OTelSdkResult {
        self.0.export(metrics).await.inspect_err(|error| {
            self.1.metric_exports.fetch_add(1, Relaxed);
            self.1.set_export_cause(error);
        })
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.0.force_flush()
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.0.shutdown_with_timeout(timeout)
    }

    fn shutdown(&self) -> OTelSdkResult {
        self.0.shutdown()
    }

    fn temporality(&self) -> Temporality {
        self.0.temporality()
    }
}
