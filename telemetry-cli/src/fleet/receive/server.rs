//! Accepts connections, bounds their number and their lives, and drains them on a signal.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

use super::idle::Idleness;
use super::routes::Routes;
use super::signals::{Request, Signals};
use crate::fleet::log::log;
use crate::{http, output};

const MAX_HEADER_BYTES: usize = 32 << 10;
/// In timeouts. It frees the place of a client that keeps asking, or never reads its answers.
const CONNECTION_LIFE: u32 = 6;
const LINGER: Duration = Duration::from_secs(1);

pub(super) async fn serve(
    address: &str,
    max_connections: u32,
    routes: Routes,
    mut signals: Signals,
) -> Result<()> {
    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; give another with --listen"))?;
    output::print(&format!("listening on http://{}\n", listener.local_addr()?))?;

    let routes = Arc::new(routes);
    let (drain, _) = watch::channel(());
    let obey_signals = async {
        while let Request::Reload = signals.next().await {
            let routes = Arc::clone(&routes);
            // On a task of its own, so that connections are accepted meanwhile.
            let _ = tokio::spawn(async move { routes.releases.reload().await }).await;
        }
    };
    tokio::select! {
        () = admit(&listener, max_connections, &routes, &drain) => {}
        () = obey_signals => {}
    }
    drop(listener);
    log("draining");
    drain.send_replace(());
    drain.closed().await;
    Ok(())
}

/// Gives each connection a place and a task, without end.
async fn admit(
    listener: &TcpListener,
    max_connections: u32,
    routes: &Arc<Routes>,
    drain: &watch::Sender<()>,
) {
    let places = Arc::new(Semaphore::new(max_connections as usize));
    let (crowded, _) = watch::channel(false);
    loop {
        let stream = http::accept(listener).await;
        if places.available_permits() == 0 {
            crowded.send_replace(true);
        }
        let place = Arc::clone(&places).acquire_owned().await;
        crowded.send_if_modified(std::mem::take);

        let (routes, draining, crowded) =
            (Arc::clone(routes), drain.subscribe(), crowded.subscribe());
        tokio::spawn(async move {
            let (metrics, idleness) = (&routes.metrics, Idleness::new());
            metrics.connections.fetch_add(1, Relaxed);
            tokio::select! {
                // Bytes that have arrived are read before the connection is judged idle.
                biased;
                () = converse(stream, &routes, &idleness, draining) => {}
                () = idleness.displaced(crowded) => {
                    metrics.displaced.fetch_add(1, Relaxed);
                }
            }
            metrics.connections.fetch_sub(1, Relaxed);
            drop(place);
        });
    }
}

async fn converse(
    mut stream: TcpStream,
    routes: &Routes,
    idleness: &Idleness,
    mut draining: watch::Receiver<()>,
) {
    let _ = stream.set_nodelay(true);
    {
        let service = service_fn(async |request| {
            idleness.wait_for_client();
            let answer = routes.answer(request, idleness).await;
            idleness.wait_for_client();
            Ok::<_, Infallible>(answer)
        });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(routes.timeout)
                .max_buf_size(MAX_HEADER_BYTES)
                .half_close(true)
                .serve_connection(TokioIo::new(&mut stream), service)
        );
        let is_open = tokio::select! {
            _ = &mut connection => false,
            _ = timeout(routes.timeout * CONNECTION_LIFE, draining.changed()) => true,
        };
        if is_open {
            connection.as_mut().graceful_shutdown();
            let _ = timeout(routes.timeout * 2, connection).await;
        }
    }
    // Closing with a refused body unread would reset the connection, and lose the answer.
    let _ = stream.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
