//! Answers one request. No header is kept, and nothing of a request is echoed.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::header::{ALLOW, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, HeaderValue, RETRY_AFTER};
use hyper::{Method, Request, Response, StatusCode};

use super::commit::Committer;
use super::idle::Idleness;
use super::metrics::{Fate, Metrics};
use super::releases::Releases;
use crate::fleet::inbox::body::{Kept, split};
use crate::fleet::inbox::waiting::NamedDigests;
use crate::fleet::log::log;
use telemetry_format::check::Fault;
use telemetry_format::limits::MAX_REPORT_BYTES;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

pub(super) struct Routes {
    pub(super) releases: Arc<Releases>,
    committer: Committer,
    named: Mutex<NamedDigests>,
    pub(super) metrics: Metrics,
    pub(super) timeout: Duration,
}

/// Why nothing of a request is kept, and what the client is told.
struct Refusal(Fate, String);

impl Refusal {
    fn new(outcome: Fate, message: &str) -> Self {
        Self(outcome, message.to_owned())
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self(fault.reason.into(), fault.to_string())
    }
}

impl Routes {
    pub(super) fn new(releases: Arc<Releases>, committer: Committer, timeout: Duration) -> Self {
        Self {
            releases,
            committer,
            named: Mutex::default(),
            metrics: Metrics::default(),
            timeout,
        }
    }

    pub(super) async fn answer(
        &self,
        request: Request<Incoming>,
        idleness: &Idleness,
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
                let checker = self.releases.checker();
                let (outcome, message) = match self.check(request, idleness).await {
                    Ok(reports) => self.store(reports).await,
                    Err(Refusal(outcome, message)) => {
                        self.metrics.count(outcome, 1);
                        (outcome, message)
                    }
                };
                // The manifest may have come while its report was on the way to the disk.
                if outcome == Fate::Waiting && self.releases.has_changed_since(&checker) {
                    self.releases.arrival.notify_one();
                }
                let mut answer = match outcome {
                    Fate::Stored => response(outcome.status(), None, message),
                    _ => text(outcome.status(), &message),
                };
                if outcome == Fate::OverQuota {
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
                    .text(&self.releases, self.committer.quotas.checked),
            ),
            "/health" | "/metrics" => only("GET, HEAD"),
            _ => text(StatusCode::NOT_FOUND, "no such route; POST to /v1/reports"),
        }
    }

    /// The request's reports as they are to be stored, unless one is invalid.
    async fn check(
        &self,
        request: Request<Incoming>,
        idleness: &Idleness,
    ) -> Result<Vec<Kept>, Refusal> {
        let encoding = request.headers().get(CONTENT_ENCODING);
        let is_encoded =
            encoding.is_some_and(|name| !name.as_bytes().eq_ignore_ascii_case(b"identity"));
        let bytes = tokio::time::timeout(self.timeout, read(request.into_body(), idleness))
            .await
            .map_err(|_| Refusal::new(Fate::TooSlow, "the body took too long"))??;
        idleness.work();
        let mut reports = Vec::new();
        for (line, report) in split(&bytes) {
            let Refusal(outcome, message) = match self.releases.check(report).await {
                Ok(kept) => {
                    reports.push(kept);
                    continue;
                }
                Err(fault) => fault.into(),
            };
            // A header alone refuses nothing, since some clients put a charset there.
            let is_compressed = outcome == Fate::Malformed
                && reports.is_empty()
                && (is_encoded || bytes.starts_with(GZIP_MAGIC));
            return Err(match line {
                _ if is_compressed => {
                    Refusal::new(Fate::Compressed, "the body is compressed; send plain JSON")
                }
                Some(line) => Refusal(
                    outcome,
                    format!("line {line}: {message}; no report of this request was stored"),
                ),
                None => Refusal(outcome, message),
            });
        }
        Ok(reports)
    }

    /// Stores all or none. It gives the request's outcome, and what the client is told.
    async fn store(&self, reports: Vec<Kept>) -> (Fate, String) {
        let (count, mut bytes, mut digests) = (reports.len(), 0, Vec::new());
        for report in &reports {
            match report {
                Kept::Checked(line) => bytes += line.len() as u64 + 1,
                Kept::Waiting { digest, .. } => digests.push(digest.clone()),
            }
        }
        let outcome = self.committer.commit(reports).await;
        if outcome != Fate::Stored {
            self.metrics.count(outcome, count);
            let message = match outcome {
                Fate::OverQuota => "the day's quota is used up; try again after midnight UTC",
                _ => "the reports could not be written to disk; try again later",
            };
            return (outcome, message.to_owned());
        }
        self.metrics.stored_bytes.fetch_add(bytes, Relaxed);
        self.metrics.count(Fate::Stored, count - digests.len());
        if digests.is_empty() {
            return (Fate::Stored, String::new());
        }
        self.metrics.count(Fate::Waiting, digests.len());
        let mut named = self.named.lock().unwrap_or_else(PoisonError::into_inner);
        let news = digests.iter().filter_map(|digest| named.news(digest));
        news.for_each(|line| log(&line));
        let message = "kept until the receiver has this release's manifest";
        (Fate::Waiting, message.to_owned())
    }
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
async fn read(mut body: Incoming, idleness: &Idleness) -> Result<Vec<u8>, Refusal> {
    let too_large = || {
        Refusal::new(
            Fate::TooLarge,
            "larger than 256 KiB, the limit for a request",
        )
    };
    if body.size_hint().lower() > MAX_REPORT_BYTES as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        idleness.wait_for_client();
        let frame = frame.map_err(|_| Refusal::new(Fate::Malformed, "the body is broken"))?;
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
