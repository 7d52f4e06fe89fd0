//! Looks up names within the request's time limit.
//!
//! ureq's own resolver starts a thread even for a numeric address, and panics if it cannot.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::mpsc;
use std::thread;

use ureq::Error;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{self, ResolvedSocketAddrs};
use ureq::unversioned::transport::NextTimeout;

#[derive(Debug)]
pub(super) struct Resolver;

pub(super) fn port(url: &Uri) -> u16 {
    (url.port_u16()).unwrap_or(if url.scheme_str() == Some("https") {
        443
    } else {
        80
    })
}

impl resolver::Resolver for Resolver {
    fn resolve(
        &self,
        url: &Uri,
        _: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, Error> {
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        let found = match host.parse::<IpAddr>() {
            Ok(address) => vec![SocketAddr::new(address, port(url))],
            Err(_) => {
                // The system's lookup cannot be interrupted, only left behind.
                let (name, (sender, receiver)) = ((host.to_owned(), port(url)), mpsc::channel());
                thread::Builder::new().spawn(move || drop(sender.send(name.to_socket_addrs())))?;
                let answer = receiver.recv_timeout(*timeout.after);
                answer
                    .map_err(|_| Error::Timeout(timeout.reason))??
                    .collect()
            }
        };
        let mut addresses = self.empty();
        found
            .into_iter()
            .take(8)
            .for_each(|address| addresses.push(address));
        (!addresses.is_empty())
            .then_some(addresses)
            .ok_or(Error::HostNotFound)
    }
}
