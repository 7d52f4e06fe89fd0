//! Writes OTLP JSON Lines: one export request a line.

use std::fmt;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::transform::common::tonic::ResourceAttributesWithSchema;
use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};
use opentelemetry_sdk::metrics::Temporality;
use opentelemetry_sdk::metrics::data::ResourceMetrics;
use opentelemetry_sdk::metrics::exporter::PushMetricExporter;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use telemetry_core::__ops::LineFile;

use crate::otel::SetupError;

type WriteLine = dyn Fn(&str) -> io::Result<()> + Send + Sync;

pub(in crate::otel) struct LinesExporter {
    write: Arc<WriteLine>,
    resource: ResourceAttributesWithSchema,
}

impl LinesExporter {
    pub(in crate::otel) fn new(write: Arc<WriteLine>) -> Self {
        let resource = ResourceAttributesWithSchema::default();
        Self { write, resource }
    }

    pub(super) fn append(path: &Path) -> Result<Self, SetupError> {
        let file = LineFile::open(path).map_err(|error| {
            SetupError::new("file", format!("cannot write {}: {error}", path.display()))
        })?;
        Ok(Self::new(Arc::new(move |line| file.append(line))))
    }

    fn send(&self, request: &impl serde::Serialize) -> OTelSdkResult {
        serde_json::to_string(request)
            .map_err(io::Error::from)
            .and_then(|json| (self.write)(&json))
            .map_err(|error| {
                OTelSdkError::InternalFailure(format!("cannot write the file: {error}"))
            })
    }
}

impl SpanExporter for LinesExporter {
    async fn export(&self, spans: Vec<SpanData>) -> OTelSdkResult {
        let resource_spans = group_spans_by_resource_and_scope(spans, &self.resource);
        self.send(&ExportTraceServiceRequest { resource_spans })
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.resource = resource.into();
    }
}

impl PushMetricExporter for LinesExporter {
    async fn export(&self, metrics: &ResourceMetrics) -> OTelSdkResult {
        self.send(&ExportMetricsServiceRequest::from(metrics))
    }

    fn force_flush(&self) -> OTelSdkResult {
        Ok(())
    }

    fn shutdown_with_timeout(&self, _: Duration) -> OTelSdkResult {
        Ok(())
    }

    fn temporality(&self) -> Temporality {
        Temporality::Cumulative
    }
}

impl fmt::Debug for LinesExporter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Lines").finish_non_exhaustive()
    }
}
