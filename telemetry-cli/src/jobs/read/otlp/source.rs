//! Tells from a resource which run and which process some data is from.

use schemars::JsonSchema;
use serde::Serialize;

use super::wire::{Resource, hash_id};
use crate::jobs::words;

/// `job.rank`: a number where it reads as one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum Rank {
    Number(i64),
    Name(String),
    None,
}

pub(crate) struct Source {
    pub(crate) run: Option<String>,
    pub(crate) rank: Rank,
    pub(crate) world_size: Option<i64>,
    /// A hash of the whole resource. A rank that was started again has a new hash.
    pub(crate) instance: u64,
    /// A hash of the rank, or of the whole resource if there is no rank.
    pub(crate) process: u64,
    /// What an answer calls the process.
    pub(crate) name: String,
}

impl Source {
    pub(super) fn of(resource: Option<Resource>) -> Self {
        let attributes = resource.unwrap_or_default().attributes;
        let get = |key| attributes.get(key);
        let whole = |text: &str| text.strip_suffix(".0").unwrap_or(text).parse().ok();
        let rank = get("job.rank").map_or(Rank::None, |text| {
            whole(&text).map_or(Rank::Name(text), Rank::Number)
        });
        let instance = attributes.hash();
        let (process, name) = match &rank {
            Rank::Number(number) => (hash_id(&rank), format!("rank {number}")),
            Rank::Name(name) => (hash_id(&rank), format!("rank {name}")),
            Rank::None => {
                let pid = get("process.pid").map(|pid| format!("pid {pid}"));
                let id = pid.or(get("service.instance.id").map(shortened));
                let host = get("host.name").map(|host| format!("on {host}"));
                let parts = [get("service.name"), id, host].into_iter().flatten();
                let name = parts.reduce(|name, part| format!("{name} {part}"));
                (instance, name.unwrap_or("no rank".to_owned()))
            }
        };
        Self {
            run: get("job.run_id"),
            world_size: get("job.world_size").as_deref().and_then(whole),
            name: words::name(&name),
            rank,
            instance,
            process,
        }
    }
}

/// The start of a random id, or a scrape target's `host:port` without the run that follows it.
fn shortened(id: String) -> String {
    let is_of_uuid = |letter: char| letter.is_ascii_hexdigit() || letter == '-';
    let is_random = id.len() >= 32 && id.chars().all(is_of_uuid);
    match id.split_once('/') {
        Some((target, _)) if target.contains(':') => target.to_owned(),
        _ if is_random => id[..8].to_owned(),
        _ => id,
    }
}
