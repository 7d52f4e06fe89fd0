//! Accepts HTTP connections, for each of the program's servers.

use std::convert::Infallible;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};

pub(crate) trait Handler: Send + Sync + 'static {
    fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> impl Future<Output = Response<String>> + Send;

    /// A client has sent something other than HTTP/1.
    fn on_other_protocol(&self) {}
}

/// The client's address goes no further than this function.
pub(crate) async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
            Err(error) => {
                let _ = writeln!(io::stderr(), "cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

/// Serves on a thread of its own until the process ends. Idle connections stay open.
pub(crate) fn serve(listener: std::net::TcpListener, handler: Arc<impl Handler>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(16)
        .enable_all()
        .build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    let accept_all = async move {
        loop {
            tokio::spawn(converse(accept(&listener).await, Arc::clone(&handler)));
        }
    };
    thread::spawn(move || runtime.block_on(accept_all));
    Ok(())
}

async fn converse(stream: TcpStream, handler: Arc<impl Handler>) {
    let service = service_fn(|request| {
        let answer = Arc::clone(&handler).answer(request);
        async { Ok::<_, Infallible>(answer.await) }
    });
    let served = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
    if served.await.is_err_and(|error| error.is_parse()) {
        handler.on_other_protocol();
    }
}
