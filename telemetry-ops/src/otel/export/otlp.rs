//! Reaches a collector over OTLP/HTTP, with the reporter's HTTP client.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, fs};

use http::Uri;
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{
    Compression, MetricExporter, Protocol, SpanExporter, WithExportConfig, WithHttpConfig,
};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use prost::Message;
use serde_json::Value;
use telemetry_core::__ops::{
    self as shared, Failure, NoRoute, Roots, Route, certificates, parse_url,
};

use super::headers;
use super::losses::Losses;
use crate::locks::lock;
use crate::otel::SetupError;
use crate::otel::error::Warnings;
use crate::otel::variables::{ENDPOINT, METRICS, Signal, TRACES, Variables};

const STANDARD_ENDPOINT: &str = "http://localhost:4318";
const STANDARD_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_ANSWER_BYTES: u64 = 4 << 20;

/// Where one signal goes.
pub(in crate::otel) struct Collector {
    pub(in crate::otel) url: Uri,
    protocol: Protocol,
    timeout: Duration,
    gzip: bool,
    /// The variables only, so that no header is ever held here.
    headers: [&'static str; 2],
    /// A PEM file of roots, and the variable that names it.
    certificate: Option<(String, &'static str)>,
}

impl Collector {
    pub(in crate::otel) fn check(endpoint: &str) -> Result<Uri, SetupError> {
        parse_url(endpoint).ok_or_else(|| {
            let problem =
                format!("it is not an http:// or https:// URL, such as {STANDARD_ENDPOINT}");
            SetupError::new("endpoint", problem)
        })
    }

    pub(in crate::otel) fn resolve(
        endpoint: Option<&str>,
        variables: &Variables,
        signal: &Signal,
        warnings: &mut Warnings,
    ) -> Result<Self, SetupError> {
        let wrong =
            |variable, problem: String| SetupError::new("exporter", problem).set_by(variable);
        let protocol = match variables.first(&signal.protocol) {
            None => Protocol::HttpBinary,
            Some((name, variable)) => match &*name.to_ascii_lowercase() {
                "http/protobuf" => Protocol::HttpBinary,
                "http/json" => Protocol::HttpJson,
                _ => {
                    let fix = "use http/protobuf or http/json, and the collector's HTTP port";
                    return Err(wrong(variable, format!("{name:?} is not supported; {fix}")));
                }
            },
        };
        let (text, variable) = match (endpoint, variables.first(&[signal.endpoint, ENDPOINT])) {
            (Some(own), _) => (own, None),
            (None, Some((text, variable))) => (text, Some(variable)),
            (None, None) => (STANDARD_ENDPOINT, None),
        };
        let mut url = Self::check(text).map_err(|error| error.set_by(variable))?;
        if variable != Some(signal.endpoint) {
            url = Self::check(&with_path(&url, signal.path))?;
        }
        let timeout = variables.first(&signal.timeout).map(|(text, variable)| {
            let fault = |_| wrong(variable, format!("{text:?} is not in milliseconds"));
            text.parse::<u32>().map_err(fault)
        });
        let timeout = warnings.tolerate(timeout.transpose(), "10000 is used")?;
        let timeout = match timeout.flatten() {
            None => STANDARD_TIMEOUT,
            // The standard takes 0 for no limit.
            Some(0) => Duration::from_millis(u32::MAX.into()),
            Some(milliseconds) => Duration::from_millis(milliseconds.into()),
        };
        let gzip = match variables.first(&signal.compression) {
            None => false,
            Some((name, variable)) => match &*name.to_ascii_lowercase() {
                "none" => false,
                "gzip" => true,
                _ => {
                    let problem = format!("{name:?} is not supported; use gzip or none");
                    return Err(wrong(variable, problem));
                }
            },
        };
        let certificate = variables.first(&signal.certificate);
        Ok(Self {
            url,
            protocol,
            timeout,
            gzip,
            headers: signal.headers,
            certificate: certificate.map(|(path, variable)| (path.to_owned(), variable)),
        })
    }

    pub(super) fn spans(&self, losses: &Arc<Losses>) -> Result<SpanExporter, SetupError> {
        let builder = self.configure(SpanExporter::builder().with_http(), losses, true)?;
        builder.build().map_err(build_error)
    }

    pub(super) fn metrics(&self, losses: &Arc<Losses>) -> Result<MetricExporter, SetupError> {
        let builder = self.configure(MetricExporter::builder().with_http(), losses, false)?;
        builder.build().map_err(build_error)
    }

    fn configure<B: WithExportConfig + WithHttpConfig>(
        &self,
        builder: B,
        losses: &Arc<Losses>,
        carries_spans: bool,
    ) -> Result<B, SetupError> {
        let client = Client {
            http: Mutex::new(self.client()?),
            losses: Arc::clone(losses),
            carries_spans,
        };
        let builder = match self.gzip {
            true => builder.with_compression(Compression::Gzip),
            false => builder,
        };
        Ok(builder
            .with_headers(headers::read(self.headers)?)
            .with_http_client(client)
            .with_endpoint(self.url.to_string())
            .with_protocol(self.protocol)
            .with_timeout(self.timeout))
    }

    fn client(&self) -> Result<shared::Client, SetupError> {
        let host = self.url.host().unwrap_or_default().trim_matches(['[', ']']);
        // A collector beside the job must be reached also where a site sets a proxy for all.
        let is_local = host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let route = if is_local { Route::direct } else { Route::to };
        let route = route(self.url.clone()).map_err(|cause| {
            let problem = match cause {
                NoRoute::UnusableProxy => {
                    "its proxy is not an HTTP proxy; change that, or list it in NO_PROXY"
                }
                NoRoute::NoTlsProvider => {
                    "this build has no HTTPS: it needs the `ring` feature, or a rustls provider"
                }
            };
            SetupError::new("endpoint", problem)
        })?;
        let roots = match route.uses_tls() {
            true => self.roots()?,
            false => Roots::Only(Vec::new()),
        };
        Ok(shared::Client::new(route, roots, self.timeout))
    }

    fn roots(&self) -> Result<Roots, SetupError> {
        let Some((path, variable)) = &self.certificate else {
            return Ok(Roots::PublicAnd(Vec::new()));
        };
        let wrong = |problem| SetupError::new("endpoint", problem).set_by(*variable);
        let pem = fs::read(path).map_err(|error| wrong(format!("cannot read {path}: {error}")))?;
        let roots = certificates(&pem);
        match roots.is_empty() {
            true => Err(wrong(format!("{path} holds no PEM certificate"))),
            false => Ok(Roots::Only(roots)),
        }
    }
}

/// Adds a signal's path to a base URL, in place of any signal's path that the URL already ends in.
fn with_path(base: &Uri, path: &str) -> String {
    let text = base.to_string();
    let (place, query) = text.split_at(text.find('?').unwrap_or(text.len()));
    let place = place.trim_end_matches('/');
    let paths = [TRACES.path, METRICS.path];
    let bare = paths.iter().find_map(|own| place.strip_suffix(own));
    format!("{}{path}{query}", bare.unwrap_or(place))
}

fn build_error(error: opentelemetry_otlp::ExporterBuildError) -> SetupError {
    SetupError::new("exporter", error.to_string())
}

struct Client {
    http: Mutex<shared::Client>,
    losses: Arc<Losses>,
    carries_spans: bool,
}

impl Client {
    fn post(&self, request: Request<Bytes>) -> Result<Response<Bytes>, Failure> {
        let mut http = lock(&self.http);
        let (head, body) = http.post(request.headers(), request.body())?.into_parts();
        let limited = body.into_with_config().limit(MAX_ANSWER_BYTES);
        let body = limited.read_to_vec()?;
        match rejected(&body, self.carries_spans).filter(|_| head.status.is_success()) {
            None | Some(0) => {}
            Some(spans) if self.carries_spans => self.losses.reject_spans(spans),
            Some(points) => self
                .losses
                .lose_points(points, "the collector rejected points of metrics"),
        }
        Ok(Response::from_parts(head, body.into()))
    }
}

/// How many spans or points a collector's answer says that it did not take.
fn rejected(body: &[u8], of_spans: bool) -> Option<u64> {
    let Ok(answer) = serde_json::from_slice::<Value>(body) else {
        // In protobuf, the answer for metrics has the same layout.
        let answer = ExportTraceServiceResponse::decode(body).ok()?;
        return answer.partial_success?.rejected_spans.try_into().ok();
    };
    // Protobuf's JSON allows either spelling of a key, and a number as text.
    let keys = match of_spans {
        true => ["rejectedSpans", "rejected_spans"],
        false => ["rejectedDataPoints", "rejected_data_points"],
    };
    let partly = answer
        .get("partialSuccess")
        .or(answer.get("partial_success"))?;
    let count = keys.iter().find_map(|key| partly.get(key))?;
    count.as_u64().or_else(|| count.as_str()?.parse().ok())
}

/// The client blocks, which is safe since the SDK calls it on threads of its own.
#[async_trait::async_trait]
impl HttpClient for Client {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        self.post(request).map_err(|failure| {
            let cause = format!("cannot reach the collector ({failure})");
            self.losses.set_cause(cause.clone());
            cause.into()
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}
