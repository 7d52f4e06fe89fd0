//! Asks whether the collector is ready.

use std::fmt;
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use anyhow::{Context, Result};
use ureq::http::Uri;

/// The limit for one attempt. A signal is handled only between attempts.
const TIMEOUT: Duration = Duration::from_secs(2);

/// A URL that answers with a 2xx status, or a `tcp://` port that takes a connection.
pub(crate) struct Health {
    url: Uri,
    host: String,
    port: u16,
}

impl Health {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let parse = || {
            let url: Uri = url.trim().parse().ok()?;
            matches!(url.scheme_str()?, "http" | "tcp").then_some(())?;
            let host = url.host()?.trim_matches(['[', ']']).to_owned();
            let port = url.port_u16()?;
            Some(Self { url, host, port })
        };
        parse().context("`collector.health` must be http://HOST:PORT/PATH or tcp://HOST:PORT")
    }

    pub(super) fn port_is_taken(&self) -> bool {
        connect(&self.host, self.port).is_some()
    }

    pub(super) fn passes(&self) -> bool {
        if self.url.scheme_str() == Some("tcp") {
            return self.port_is_taken();
        }
        let response = client(TIMEOUT).get(&self.url).call();
        response.is_ok_and(|response| response.status().is_success())
    }
}

impl fmt::Display for Health {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.url.fmt(formatter)
    }
}

/// A client for the job's own nodes: no proxy or redirect leads it elsewhere.
pub(crate) fn client(timeout: Duration) -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0);
    config.timeout_global(Some(timeout)).build().into()
}

pub(crate) fn connect(host: &str, port: u16) -> Option<TcpStream> {
    let mut addresses = (host, port).to_socket_addrs().ok()?;
    addresses.find_map(|address| TcpStream::connect_timeout(&address, TIMEOUT).ok())
}
