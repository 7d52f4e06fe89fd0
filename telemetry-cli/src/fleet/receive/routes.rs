//! Answers one request. No header is kept, and nothing of a request is echoed.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::header::{ALLOW, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue, RETRY_AFTER};
use hyper::{Method, Request, Response, StatusCode};
use serde::de::IgnoredAny;

use super::commit::Committer;
use super::idle::Activity;
use super::metrics::{Metrics, Outcome};
use super::releases::Releases;
use telemetry_format::check::Fault;
use telemetry_format::limits::MAX_REPORT_BYTES;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

pub(super) struct Routes {
    pub(super) releases: Releases,
    committer: Committer,
    pub(super) metrics: Metrics,
    pub(super) timeout: Duration,
}

/// An outcome other than `Stored`, and what the client is told.
struct Refusal(Outcome, String);

impl Refusal {
    fn new(outcome: Outcome, message: &str) -> Self {
        Self(outcome, message.to_owned())
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self(fault.reason.into(), fault.to_string())
    }
}

impl Routes {
    pub(super) fn new(releases: Releases, committer: Committer, timeout: Duration) -> Self {
        Self {
            releases,
            committer,
            metrics: Metrics::default(),
            timeout,
        }
    }

    pub(super) async fn answer(
        &self,
        request: Request<Incoming>,
        activity: &Activity,
    ) -> Response<String> {
        const TEXT: &str = "text/plain; charset=utf-8";
        const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";
        let text =
            |status, text: &str| response(status, Some((CONTENT_TYPE, TEXT)), format!("{text}\n"));
        let only = |methods| {
            response(
                StatusCode::METHOD_NOT_ALLOWED,
                Some((ALLOW, methods)),
                String::new(),
            )
        };
        let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
        match request.uri().path() {
            "/v1/reports" if request.method() == Method::POST => {
                let (outcome, reports, message) = match self.check(request, activity).await {
                    Ok(reports) => self.store(reports).await,
                    Err(Refusal(outcome, message)) => (outcome, 1, message),
                };
                self.metrics.count(outcome, reports);
                let mut answer = match outcome {
                    Outcome::Stored => response(outcome.status(), None, message),
                    _ => text(outcome.status(), &message),
                };
                if outcome == Outcome::OverQuota {
                    answer
                        .headers_mut()
                        .insert(RETRY_AFTER, seconds_until_midnight().into());
                }
                answer
            }
            "/v1/reports" => only("POST"),
            "/health" if is_read => text(StatusCode::OK, "ok"),
            "/metrics" if is_read => response(
                StatusCode::OK,
                Some((CONTENT_TYPE, PROMETHEUS)),
                self.metrics
                    .text(&self.releases, self.committer.daily_quota),
            ),
            "/health" | "/metrics" => only("GET, HEAD"),
            _ => text(StatusCode::NOT_FOUND, "no such route; POST to /v1/reports"),
        }
    }

    /// The request's reports as they are to be stored, if every one is valid.
    async fn check(
        &self,
        request: Request<Incoming>,
        activity: &Activity,
    ) -> Result<Vec<String>, Refusal> {
        let encoding = request.headers().get(CONTENT_ENCODING);
        let is_encoded =
            encoding.is_some_and(|name| !name.as_bytes().eq_ignore_ascii_case(b"identity"));
        let bytes = tokio::time::timeout(self.timeout, read(request.into_body(), activity))
            .await
            .map_err(|_| Refusal::new(Outcome::TooSlow, "the body took too long"))??;
        activity.work();
        let mut reports = Vec::new();
        for (line, report) in split(&bytes) {
            let Refusal(outcome, message) = match self.releases.check(report).await {
                Ok(json) => {
                    reports.push(json);
                    continue;
                }
                Err(fault) => fault.into(),
            };
            // A header alone refuses nothing, since some clients put a charset there.
            let is_compressed = outcome == Outcome::Malformed
                && reports.is_empty()
                && (is_encoded || bytes.starts_with(GZIP_MAGIC));
            return Err(match line {
                _ if is_compressed => Refusal::new(
                    Outcome::Compressed,
                    "the body is compressed; send plain JSON",
                ),
                Some(line) => Refusal(
                    outcome,
                    format!("line {line}: {message}; no report of this request was stored"),
                ),
                None => Refusal(outcome, message),
            });
        }
        Ok(reports)
    }

    /// Stores all or none. It gives their outcome and number, and what the client is told.
    async fn store(&self, reports: Vec<String>) -> (Outcome, usize, String) {
        let (count, lines) = (reports.len(), reports.join("\n"));
        drop(reports);
        let length = lines.len() as u64 + 1;
        let outcome = self.committer.commit(lines).await;
        let message = match outcome {
            Outcome::Stored => {
                self.metrics.stored_bytes.fetch_add(length, Relaxed);
                ""
            }
            Outcome::OverQuota => "the day's quota is used up; try again after midnight UTC",
            _ => "the reports could not be written to disk; try again later",
        };
        (outcome, count, message.to_owned())
    }
}

/// A body's reports, each with the number of its line if there are several.
fn split(body: &[u8]) -> Vec<(Option<usize>, &[u8])> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    // One report may be spread over many lines.
    if !body.trim_ascii().contains(&b'\n') || serde_json::from_slice::<IgnoredAny>(body).is_ok() {
        return vec![(None, body)];
    }
    let lines = (1..).map(Some).zip(body.split(|byte| *byte == b'\n'));
    lines
        .filter(|(_, line)| !line.trim_ascii().is_empty())
        .collect()
}

fn seconds_until_midnight() -> u64 {
    const DAY: u64 = 86_400;
    DAY - SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs()
        % DAY
}

/// Each chunk is copied and let go: keeping one costs far more than a byte, however short it is.
async fn read(mut body: Incoming, activity: &Activity) -> Result<Vec<u8>, Refusal> {
    let too_large = || {
        Refusal::new(
            Outcome::TooLarge,
            "larger than 256 KiB, the limit for a request",
        )
    };
    if body.size_hint().lower() > MAX_REPORT_BYTES as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        activity.wait_for_client();
        let frame = frame.map_err(|_| Refusal::new(Outcome::Malformed, "the body is broken"))?;
        let chunk = frame.into_data().unwrap_or_default();
        if bytes.len() + chunk.len() > MAX_REPORT_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

fn response(
    status: StatusCode,
    header: Option<(HeaderName, &'static str)>,
    body: String,
) -> Response<String> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let header = header.map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(header);
    response
}
