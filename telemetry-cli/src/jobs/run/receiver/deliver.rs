//! Hands each batch to the collector or writes it to the job's folder, and counts what is lost.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Error, anyhow};
use hyper::StatusCode;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE};
use telemetry_ops::__program::LineFile;

use super::otlp_json::{self, Batch};
use crate::jobs::read::metrics::SPANS_DROPPED;
use crate::jobs::read::otlp::{self, PointValue};
use crate::jobs::run::folder::{DataKind, Folder};
use crate::jobs::run::stderr::warn;
use crate::jobs::run::token::Token;

const MAX_CAUSES: usize = 20;
/// The Collector's histogram of gRPC calls, under its new name and its old name. Its counters of
/// refused data miss the calls that lack the token or are too large.
const GRPC_CALLS: [&str; 2] = ["rpc.server.call.duration", "rpc.server.duration"];

pub(super) type Refusal = (StatusCode, Error);

fn malformed(error: Error) -> Refusal {
    (StatusCode::BAD_REQUEST, error)
}

pub(crate) struct OtlpReceiver {
    pub(crate) folder: Folder,
    /// The token that the job must send.
    pub(crate) token: Token,
    /// The secret start of the path to which the collector posts the data for the folder.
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
    bypassed_collector: u64,
    /// The latest count of dropped spans, for each process's series.
    spans: BTreeMap<u64, u64>,
    /// The latest count of the gRPC calls that the collector refused, by status and series.
    grpc_calls: BTreeMap<String, BTreeMap<u64, u64>>,
}

impl OtlpReceiver {
    /// Slurm stops the collector at the same moment as the tasks. So a batch that the collector cannot
    /// take is written to the folder directly.
    pub(super) fn deliver(&self, batch: Batch) -> Result<(), Refusal> {
        let Some((address, client)) = &self.collector else {
            return self.write(batch);
        };
        let mut request = client.post(format!("http://{address}/v1/{}", batch.kind.name()));
        if let Some(own) = request.headers_mut() {
            own.clone_from(batch.headers);
        }
        // Only a connection whose answer was read is used again.
        let answer = request.send(batch.body);
        match answer.and_then(|mut answer| answer.body_mut().read_to_vec()) {
            Ok(_) => Ok(()),
            Err(ureq::Error::StatusCode(status @ 400..500)) => {
                let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST);
                Err((status, anyhow!("the collector answered {status}")))
            }
            Err(_) => self
                .write(batch)
                .map(|()| self.losses().bypassed_collector += 1),
        }
    }

    /// Takes a request in protobuf from this process.
    pub(crate) fn deliver_own(&self, kind: DataKind, body: &[u8]) {
        let token = format!("Bearer {}", self.token.expose());
        let headers = [(CONTENT_TYPE, otlp_json::PROTOBUF), (AUTHORIZATION, &token)];
        let header = |(name, text): (_, &str)| Some((name, text.parse().ok()?));
        let headers = &headers.into_iter().filter_map(header).collect();
        if let Err((_, cause)) = self.deliver(Batch {
            kind,
            headers,
            body,
        }) {
            self.count_refusal(&cause);
        }
    }

    pub(super) fn write(&self, batch: Batch) -> Result<(), Refusal> {
        let line = batch.to_line().map_err(malformed)?;
        if batch.kind == DataKind::Metrics && line.contains(SPANS_DROPPED) {
            self.count_dropped_spans(&line);
        }
        let path = self.folder.data(batch.kind);
        let written = LineFile::open(&path).and_then(|file| file.append(&line));
        // The sender tries again, and there may be room by then.
        let written = written.with_context(|| format!("cannot write {}", path.display()));
        written.map_err(|error| (StatusCode::SERVICE_UNAVAILABLE, error))
    }

    fn count_dropped_spans(&self, batch: &str) {
        // A malformed batch is still written, and whoever reads the folder reports it.
        let _ = otlp::read_points(batch, |_, point| {
            if let (SPANS_DROPPED, PointValue::Total(count)) = (point.name, &point.reading) {
                self.losses().spans.insert(point.series, *count as u64);
            }
        });
    }

    /// Takes the collector's metrics about itself, which are no part of the job's data.
    pub(super) fn count_refused_calls(&self, batch: Batch) -> Result<(), Refusal> {
        let line = batch.to_line().map_err(malformed)?;
        let counted = otlp::read_points(&line, |_, point| {
            if let (Some(status), PointValue::Observed { count, .. }) =
                (&point.failure, &point.reading)
                && GRPC_CALLS.contains(&point.name)
            {
                let calls = &mut self.losses().grpc_calls;
                let counts = calls.entry(status.clone()).or_default();
                counts.insert(point.series, *count as u64);
            }
        });
        counted.map(drop).map_err(malformed)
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
        let total =
            |counts: &BTreeMap<u64, u64>| counts.values().copied().fold(0, u64::saturating_add);
        for (status, counts) in &losses.grpc_calls {
            let count = total(counts);
            sentences.push(format!(
                "{count} gRPC call(s) were refused by the collector: {status}"
            ));
        }
        if let (count @ 1.., true) = (losses.bypassed_collector, has_backend) {
            sentences.push(format!("{count} batch(es) reached the folder but not the backend, as the collector had stopped"));
        }
        if let count @ 1.. = total(&losses.spans) {
            sentences.push(format!("{count} span(s) were dropped by the job's own processes; if their queues were full, raise OTEL_BSP_MAX_QUEUE_SIZE"));
        }
        sentences
    }

    fn losses(&self) -> MutexGuard<'_, Losses> {
        self.losses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
