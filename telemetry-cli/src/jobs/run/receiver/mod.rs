//! Takes the job's OTLP/HTTP, with or without a collector, and refuses it from anyone else.

mod inbox;
mod otlp_json;

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::net::TcpStream;

pub(super) use self::inbox::Inbox;
use self::inbox::Refusal;
use self::otlp_json::MAX_BYTES;
use super::folder::SIGNALS;

/// Serves until the process ends. A request is answered only once it is written or handed on.
pub(super) fn serve(listener: TcpListener, inbox: Arc<Inbox>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(16)
        .enable_all()
        .build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let accept = async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(attend(stream, Arc::clone(&inbox)))),
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    };
    thread::spawn(move || runtime.block_on(accept));
    Ok(())
}

/// Each of the job's processes keeps a connection open. Call this once the job has inherited the
/// old limit.
pub(super) fn allow_more_connections() {
    if let Ok((_, most)) = getrlimit(Resource::RLIMIT_NOFILE) {
        // If the system refuses, the old limit still serves a smaller job.
        let _ = setrlimit(Resource::RLIMIT_NOFILE, most, most);
    }
}

async fn attend(stream: TcpStream, inbox: Arc<Inbox>) {
    let service = service_fn(|request| answer(request, &inbox));
    let served = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
    if served.await.is_err_and(|error| error.is_parse()) {
        inbox.count_refusal(&anyhow!("it is not OTLP/HTTP; gRPC needs a collector"));
    }
}

async fn answer(
    request: Request<Incoming>,
    inbox: &Arc<Inbox>,
) -> Result<Response<String>, Infallible> {
    let (body, media) = match otlp_json::is_json(request.headers()) {
        true => ("{}", otlp_json::JSON),
        false => ("", otlp_json::PROTOBUF),
    };
    let mut response = Response::new(body.to_owned());
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(media));
    if let Err((status, error)) = take(request, Arc::clone(inbox)).await {
        inbox.count_refusal(&error);
        *response.status_mut() = status;
    }
    Ok(response)
}

async fn take(request: Request<Incoming>, inbox: Arc<Inbox>) -> Result<(), Refusal> {
    let (head, body) = request.into_parts();
    let (prefix, signal) = head.uri.path().rsplit_once("/v1/").unwrap_or_default();
    let is_from_collector = inbox.collector_key.is(prefix.trim_matches('/').as_bytes());
    let shown = head.headers.get(AUTHORIZATION);
    let shown = shown.and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if !is_from_collector && !inbox.token.is(shown.unwrap_or_default()) {
        let cause = anyhow!("it lacks the job's token, which is in OTEL_EXPORTER_OTLP_HEADERS");
        return Err((StatusCode::UNAUTHORIZED, cause));
    }
    let Some(signal) = SIGNALS.into_iter().find(|known| *known == signal) else {
        let cause = anyhow!("only /v1/traces, /v1/metrics and /v1/logs are served");
        return Err((StatusCode::NOT_FOUND, cause));
    };
    let body = Limited::new(body, MAX_BYTES).collect().await;
    let body = body.map_err(|error| (StatusCode::BAD_REQUEST, anyhow!(error)))?;
    let delivered = tokio::task::spawn_blocking(move || match is_from_collector {
        true => inbox.write(signal, &head.headers, &body.to_bytes()),
        false => inbox.deliver(signal, &head.headers, &body.to_bytes()),
    });
    delivered
        .await
        .map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.into()))?
}
