//! Takes the job's OTLP/HTTP, with or without a collector, and refuses it from anyone else.

mod deliver;
mod otlp_json;

use std::sync::Arc;

use anyhow::anyhow;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use hyper::{Request, Response, StatusCode};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

pub(super) use self::deliver::OtlpReceiver;
use self::deliver::Refusal;
use self::otlp_json::Batch;
pub(super) use self::otlp_json::MAX_BYTES;
use super::folder::DataKind;
use crate::http::Handler;

/// Follows the collector's key in the path to which the collector posts its metrics about itself.
pub(super) const OWN_METRICS_PATH: &str = "/own";

/// Each of the job's processes keeps a connection open. Call this once the job has inherited the
/// old limit.
pub(super) fn allow_more_connections() {
    if let Ok((_, most)) = getrlimit(Resource::RLIMIT_NOFILE) {
        // If the system refuses, the old limit still serves a smaller job.
        let _ = setrlimit(Resource::RLIMIT_NOFILE, most, most);
    }
}

/// A request is answered only once its data is written or handed on.
impl Handler for OtlpReceiver {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<String> {
        let (body, media_type) = match otlp_json::is_json(request.headers()) {
            true => ("{}", otlp_json::JSON),
            false => ("", otlp_json::PROTOBUF),
        };
        let mut response = Response::new(body.to_owned());
        let media_type = HeaderValue::from_static(media_type);
        response.headers_mut().insert(CONTENT_TYPE, media_type);
        if let Err((status, error)) = take(request, Arc::clone(&self)).await {
            self.count_refusal(&error);
            *response.status_mut() = status;
        }
        response
    }

    fn on_other_protocol(&self) {
        self.count_refusal(&anyhow!("it is not OTLP/HTTP; gRPC needs a collector"));
    }
}

async fn take(request: Request<Incoming>, receiver: Arc<OtlpReceiver>) -> Result<(), Refusal> {
    let (head, body) = request.into_parts();
    let (prefix, signal) = head.uri.path().rsplit_once("/v1/").unwrap_or_default();
    let is_collector_key = |key: &str| receiver.collector_key.is(key.trim_matches('/').as_bytes());
    let bearer = head.headers.get(AUTHORIZATION);
    let bearer = bearer.and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    let before_own_metrics = prefix.strip_suffix(OWN_METRICS_PATH);
    let handle = if is_collector_key(prefix) {
        OtlpReceiver::write
    } else if before_own_metrics.is_some_and(is_collector_key) {
        OtlpReceiver::count_refused_calls
    } else if receiver.token.is(bearer.unwrap_or_default()) {
        OtlpReceiver::deliver
    } else {
        let cause = anyhow!("it lacks the job's token, which is in OTEL_EXPORTER_OTLP_HEADERS");
        return Err((StatusCode::UNAUTHORIZED, cause));
    };
    let Some(kind) = DataKind::ALL.into_iter().find(|kind| kind.name() == signal) else {
        let cause = anyhow!("only /v1/traces, /v1/metrics and /v1/logs are served");
        return Err((StatusCode::NOT_FOUND, cause));
    };
    let body = Limited::new(body, MAX_BYTES).collect().await;
    let body = body.map_err(|error| (StatusCode::BAD_REQUEST, anyhow!(error)))?;
    let (headers, body) = (head.headers, body.to_bytes());
    let take = move || {
        let (headers, body) = (&headers, &body[..]);
        handle(
            &receiver,
            Batch {
                kind,
                headers,
                body,
            },
        )
    };
    tokio::task::spawn_blocking(take)
        .await
        .map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.into()))?
}
