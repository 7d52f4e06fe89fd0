//! Hands each batch to the collector or writes it to the job's folder, and counts what is lost.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Error, anyhow};
use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap};
use serde_json::Value;
use telemetry_ops::__program::LineFile;

use super::otlp_json;
use crate::jobs::run::folder::Folder;
use crate::jobs::run::stderr::warn;
use crate::jobs::run::token::Token;

const MAX_CAUSES: usize = 20;
/// The metric in which `telemetry-ops` counts the spans that a process could not send.
const SPANS_DROPPED: &str = "telemetry.spans.dropped";

pub(super) type Refusal = (StatusCode, Error);

pub(crate) struct Inbox {
    pub(crate) folder: Folder,
    /// What the job has to show.
    pub(crate) token: Token,
    /// Begins the path at which the collector posts what is for the folder.
    pub(crate) collector_key: Token,
    /// Where the collector takes OTLP/HTTP, and a client for it.
    pub(crate) collector: Option<(SocketAddr, ureq::Agent)>,
    pub(crate) losses: Mutex<Losses>,
}

#[derive(Default)]
pub(crate) struct Losses {
    /// The batches that were refused, by cause.
    refused: BTreeMap<String, u64>,
    /// The batches that the collector was not there to take.
    past_collector: u64,
    /// The spans that each process has dropped, by its resource.
    spans: BTreeMap<String, u64>,
}

impl Inbox {
    /// Slurm stops the collector at the same moment as the tasks. Their last words are still kept.
    pub(super) fn deliver(
        &self,
        signal: &str,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<(), Refusal> {
        let Some((address, client)) = &self.collector else {
            return self.write(signal, headers, body);
        };
        let mut request = client.post(format!("http://{address}/v1/{signal}"));
        if let Some(own) = request.headers_mut() {
            own.clone_from(headers);
        }
        // Only a connection whose answer was read is used again.
        match request
            .send(body)
            .and_then(|mut it| it.body_mut().read_to_vec())
        {
            Ok(_) => Ok(()),
            Err(ureq::Error::StatusCode(status @ 400..500)) => {
                let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST);
                Err((status, anyhow!("the collector answered {status}")))
            }
            Err(_) => self
                .write(signal, headers, body)
                .map(|()| self.losses().past_collector += 1),
        }
    }

    /// Takes a request in protobuf from this process.
    pub(crate) fn deliver_own(&self, signal: &str, body: &[u8]) {
        let token = format!("Bearer {}", self.token.expose());
        let headers = [(CONTENT_TYPE, otlp_json::PROTOBUF), (AUTHORIZATION, &token)];
        let header = |(name, text): (_, &str)| Some((name, text.parse().ok()?));
        let headers = headers.into_iter().filter_map(header).collect();
        if let Err((_, cause)) = self.deliver(signal, &headers, body) {
            self.count_refusal(&cause);
        }
    }

    pub(super) fn write(
        &self,
        signal: &str,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<(), Refusal> {
        let line = otlp_json::of_request(signal, headers, body);
        let line = line.map_err(|error| (StatusCode::BAD_REQUEST, error))?;
        if signal == "metrics" && line.contains(SPANS_DROPPED) {
            self.count_dropped_spans(&line.parse().unwrap_or_default());
        }
        let path = self.folder.data(signal);
        let written = LineFile::open(&path).and_then(|file| file.append(&line));
        // The sender tries again, and there may be room by then.
        let written = written.with_context(|| format!("cannot write {}", path.display()));
        written.map_err(|error| (StatusCode::SERVICE_UNAVAILABLE, error))
    }

    fn count_dropped_spans(&self, batch: &Value) {
        fn list(value: &Value) -> impl Iterator<Item = &Value> {
            value.as_array().into_iter().flatten()
        }
        for process in list(&batch["resourceMetrics"]) {
            let metrics = list(&process["scopeMetrics"]).flat_map(|scope| list(&scope["metrics"]));
            for metric in metrics.filter(|metric| metric["name"] == SPANS_DROPPED) {
                let count = metric["sum"]["dataPoints"][0]["asInt"].to_string();
                let count = count.trim_matches('"').parse().unwrap_or(0);
                self.losses()
                    .spans
                    .insert(process["resource"].to_string(), count);
            }
        }
    }

    pub(super) fn count_refusal(&self, cause: &Error) {
        let (mut cause, refused) = (format!("{cause:#}"), &mut self.losses().refused);
        if refused.len() < MAX_CAUSES && !refused.contains_key(&cause) {
            warn(&format!("a batch was refused: {cause}"));
        } else if !refused.contains_key(&cause) {
            cause = "other causes".to_owned();
        }
        *refused.entry(cause).or_default() += 1;
    }

    /// A sentence for each loss. `has_backend` tells whether the collector exports.
    pub(crate) fn dropped(&self, has_backend: bool) -> Vec<String> {
        let losses = self.losses();
        let mut sentences = Vec::from_iter(losses.refused.iter().map(|(cause, count)| {
            format!("{count} batch(es) of spans, metrics or logs were refused: {cause}")
        }));
        if let (count @ 1.., true) = (losses.past_collector, has_backend) {
            sentences.push(format!("{count} batch(es) reached the folder but not the backend, as the collector had stopped"));
        }
        if let count @ 1.. = losses.spans.values().copied().fold(0, u64::saturating_add) {
            sentences.push(format!("{count} span(s) were dropped by the job's own processes; if their queues were full, raise OTEL_BSP_MAX_QUEUE_SIZE"));
        }
        sentences
    }

    fn losses(&self) -> MutexGuard<'_, Losses> {
        self.losses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
