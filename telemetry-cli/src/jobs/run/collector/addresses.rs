//! Chooses where the run's receiver and the collector listen.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs, UdpSocket};

use anyhow::{Context, Result};

use crate::jobs::run::config::{Config, Ports};
use crate::jobs::run::stderr::warn;

pub(crate) const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

pub(crate) struct Addresses {
    /// Where the job posts OTLP/HTTP.
    pub(crate) receiver: SocketAddr,
    /// Where the collector takes OTLP/HTTP from the receiver.
    pub(crate) http: SocketAddr,
    pub(crate) grpc: SocketAddr,
    pub(crate) health: SocketAddr,
}

impl Addresses {
    /// Also returns the receiver's socket, so that no other job can take its port.
    pub(super) fn choose(config: &Config, listen: IpAddr) -> Result<(Self, TcpListener)> {
        let (settings, ports) = (&config.collector, config.ports);
        let bind = |address, port, key| match bind(address, port, key) {
            Err(error) if !config.required => {
                warn(&format!("taking a free port: {error:#}"));
                bind(address, 0, key)
            }
            bound => bound,
        };
        let receiver = bind(listen, ports.http, "http")?;
        let ports = match settings.built_in {
            true => Ports::default(),
            false => ports,
        };
        // Each socket is held until all ports are chosen, so that no two ports are the same.
        let is_open = config.offers_grpc() && settings.asks_for_job_token();
        let grpc = bind(if is_open { listen } else { LOOPBACK }, ports.grpc, "grpc")?;
        let health = bind(LOOPBACK, ports.health, "health")?;
        let addresses = Self {
            receiver: receiver.local_addr()?,
            http: bind(LOOPBACK, 0, "http")?.local_addr()?,
            grpc: grpc.local_addr()?,
            health: health.local_addr()?,
        };
        Ok((addresses, receiver))
    }
}

/// The address to listen on, so that these nodes reach this machine, and its other networks do not.
///
/// The machine's own name would not do: it often resolves to loopback here, or to a public address.
pub(super) fn address_towards(nodes: &[String]) -> IpAddr {
    let route_to = |node: &String| {
        let mut addresses = (&**node, 1).to_socket_addrs().ok()?;
        // Connecting a UDP socket picks a route, and sends nothing.
        let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).ok()?;
        socket.connect(addresses.find(SocketAddr::is_ipv4)?).ok()?;
        Some(socket.local_addr().ok()?.ip())
    };
    // A job may have thousands of nodes, and each name costs a query.
    match [nodes.first(), nodes.last()].map(|node| node.map(route_to)) {
        [None, _] => LOOPBACK,
        [Some(Some(first)), Some(Some(last))] if first == last => first,
        _ => {
            warn(
                "listening on every interface, as no single one is known to reach the job's other nodes; `collector.listen` names one",
            );
            Ipv4Addr::UNSPECIFIED.into()
        }
    }
}

/// `key` is the port's name in the config.
pub(crate) fn bind(address: IpAddr, port: u16, key: &str) -> Result<TcpListener> {
    let address = SocketAddr::new(address, port);
    TcpListener::bind(address)
        .with_context(|| format!("cannot listen on {address}; change or remove `ports.{key}`"))
}

/// `host:port`, with the brackets that an IPv6 address needs.
pub(crate) fn authority(host: &str, port: u16) -> String {
    match host.parse() {
        Ok(address) => SocketAddr::new(address, port).to_string(),
        Err(_) => format!("{host}:{port}"),
    }
}
