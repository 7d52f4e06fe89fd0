//! `--serve`: HTTP on loopback, for the one person who has seen the printed address.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, anyhow};
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use telemetry_format::json::{digest, hex};
use tokio::sync::oneshot;

use crate::http::{self, Handler};

/// A page, or one that says what is wrong with its address.
pub(crate) type Page = Result<String, String>;

/// The query of an address, and where its page goes.
type Order = (String, oneshot::Sender<Page>);

pub(crate) struct Server {
    /// Without a query.
    pub(crate) address: String,
    orders: mpsc::Receiver<Order>,
}

struct Gate {
    /// Any other may be a site whose name was pointed at this machine.
    host: String,
    /// Digests are compared, so that the time taken tells nothing of the secret.
    path_digest: String,
    orders: mpsc::Sender<Order>,
}

impl Server {
    pub(crate) fn start(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; give another with --port"))?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| anyhow!("cannot make a secret: {error}"))?;
        let (host, path) = (
            listener.local_addr()?.to_string(),
            format!("/{}/", hex(&secret)),
        );
        let (address, (sender, orders)) = (format!("http://{host}{path}"), mpsc::channel());
        let gate = Gate {
            host,
            path_digest: digest(&path),
            orders: sender,
        };
        http::serve(listener, Arc::new(gate))?;
        Ok(Self { address, orders })
    }

    /// Makes one page at a time, on this thread, until the process is stopped.
    pub(crate) fn run(self, mut page: impl FnMut(&str) -> Page) {
        // A browser gives a request up when its user clicks on.
        for (query, reply) in self.orders.iter().filter(|(_, reply)| !reply.is_closed()) {
            let _ = reply.send(page(&query));
        }
    }
}

impl Handler for Gate {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<String> {
        let (hosts, uri) = (request.headers().get_all(header::HOST), request.uri());
        let is_ours = hosts.iter().eq([&self.host]) && uri.authority().is_none();
        if !is_ours || digest(uri.path()) != self.path_digest {
            let remedy = "Open the address that `telemetry report --serve` printed.\n";
            return response(StatusCode::FORBIDDEN, remedy.to_owned());
        }
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            return response(StatusCode::METHOD_NOT_ALLOWED, String::new());
        }
        let (reply, page) = oneshot::channel();
        let query = uri.query().unwrap_or_default().to_owned();
        let _ = self.orders.send((query, reply));
        match page.await {
            Ok(Ok(page)) => response(StatusCode::OK, page),
            Ok(Err(page)) => response(StatusCode::BAD_REQUEST, page),
            Err(_) => response(StatusCode::SERVICE_UNAVAILABLE, String::new()),
        }
    }
}

fn response(status: StatusCode, body: String) -> Response<String> {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    for (name, value) in [
        (header::ALLOW, "GET, HEAD"),
        (header::CACHE_CONTROL, "no-store"),
        (
            header::CONTENT_SECURITY_POLICY,
            "frame-ancestors 'none'; form-action 'self'",
        ),
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        (header::REFERRER_POLICY, "no-referrer"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}
