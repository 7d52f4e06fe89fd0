//! Lists the Prometheus endpoints to scrape.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::num::NonZeroU16;

use anyhow::{Result, ensure};
use ureq::http::uri::PathAndQuery;

use crate::jobs::read::metrics::MACHINE_EXPORTERS;
use crate::jobs::run::collector::addresses::{LOOPBACK, authority};
use crate::jobs::run::config::{Exporter, Scrape, Service};
use crate::jobs::run::identity::{Identity, RUN_ID};
use crate::jobs::run::slurm;

/// A service on one host.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) url: String,
    /// The resource attributes of its metrics.
    pub(super) resource: BTreeMap<String, String>,
}

/// `nodes` is `None` if this machine is the job's only node.
pub(crate) fn targets(
    scrape: &Scrape,
    nodes: Option<&[String]>,
    identity: &Identity,
) -> Result<Vec<Target>> {
    let [dcgm, node] = MACHINE_EXPORTERS;
    let exporters = [
        exporter(dcgm, scrape.dcgm_exporter, 9400),
        exporter(node, scrape.node_exporter, 9100),
    ];
    let here = [LOOPBACK.to_string()];
    let run = format!("/{}", identity.attributes[RUN_ID]);
    let (mut targets, mut names) = (Vec::new(), BTreeSet::new());
    let services = scrape.services.iter().map(|service| (service, &*run));
    for (service, run) in services.chain(exporters.iter().flatten().map(|exporter| (exporter, "")))
    {
        let (name, port, path) = (service.name.trim(), service.port.get(), &service.path);
        ensure!(
            !name.is_empty(),
            "one of `scrape.services` has an empty name"
        );
        ensure!(
            names.insert(name),
            "`scrape` has two targets named {name:?}; rename one"
        );
        ensure!(
            path.starts_with('/') && path.parse::<PathAndQuery>().is_ok(),
            "the `path` of the service {name:?} must start with /, and be escaped as in a URL"
        );
        let hosts = match &service.hosts[..] {
            [] => nodes.unwrap_or(&here),
            hosts => hosts,
        };
        for host in hosts.iter().map(|host| host.trim()) {
            ensure!(
                is_host(host),
                "{host:?} in the service {name:?} must be a host's name or address, with no port"
            );
            let node = match is_loopback(host) {
                true => slurm::node_name(),
                false => host.to_owned(),
            };
            let own = [
                ("service.name", name.to_owned()),
                // A service is the job's own, so no other job on the node may share its series.
                ("service.instance.id", authority(&node, port) + run),
                ("server.address", node),
                ("server.port", port.to_string()),
            ];
            let own = own.into_iter().map(|(key, text)| (key.to_owned(), text));
            targets.push(Target {
                name: name.to_owned(),
                url: format!("http://{}{path}", authority(host, port)),
                resource: own.chain(identity.attributes.clone()).collect(),
            });
        }
    }
    Ok(targets)
}

fn exporter(name: &str, setting: Option<Exporter>, usual_port: u16) -> Option<Service> {
    let port = match setting? {
        Exporter::On(on) => NonZeroU16::new(usual_port).filter(|_| on)?,
        Exporter::Port(port) => port,
    };
    Some(Service::on_each_node(name, port))
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn is_host(host: &str) -> bool {
    let in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    host.parse::<IpAddr>().is_ok() || (!host.is_empty() && host.chars().all(in_name))
}
