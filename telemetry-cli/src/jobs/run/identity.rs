//! What is stamped on the job's data.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use anyhow::{Result, bail, ensure};
use nix::unistd::{User, getuid};

use super::config::{Attribute, Config, TURN_OFF};
use super::environment::variable;
use super::folder::Folder;
use super::slurm::Allocation;

pub(super) const RUN_ID: &str = "job.run_id";

pub(super) struct Identity {
    pub(super) service_name: String,
    pub(super) attributes: BTreeMap<String, String>,
}

impl Identity {
    pub(super) fn new(config: &Config, slurm: Option<&Allocation>) -> Result<Self> {
        let service_name = config.service_name.as_deref().unwrap_or_default().trim();
        ensure!(
            !service_name.is_empty(),
            "no service name: set `service_name`, {TURN_OFF}"
        );
        ensure!(!service_name.contains('\0'), "`service_name` holds a NUL");

        let mut attributes = BTreeMap::from([
            ("user.name".to_owned(), user()),
            (RUN_ID.to_owned(), run_id(slurm)),
        ]);
        if let Some(slurm) = slurm {
            attributes.insert("slurm.job.id".to_owned(), slurm.job_id.clone());
            let cluster = slurm.cluster.clone();
            attributes.extend(cluster.map(|name| ("slurm.cluster.name".to_owned(), name)));
        }
        attributes.extend(flattened("attributes", &config.attributes)?);
        Ok(Self {
            service_name: service_name.to_owned(),
            attributes,
        })
    }

    /// One Slurm job can make several runs. The second in a folder is `slurm-77.2`.
    pub(super) fn make_run_id_unique(&mut self, config: &Config, folder: &Folder) -> Result<()> {
        let is_configured = flattened("attributes", &config.attributes)?.contains_key(RUN_ID);
        if let Some(id) = self.attributes.get_mut(RUN_ID).filter(|_| !is_configured)
            && let (_, number @ 2..) = folder.claim(".runs", id)?
        {
            *id = format!("{id}.{number}");
        }
        Ok(())
    }
}

fn user() -> String {
    let account = || Some(User::from_uid(getuid()).ok()??.name);
    variable("SLURM_JOB_USER")
        .or_else(|| variable("USER"))
        .or_else(account)
        .unwrap_or_else(|| getuid().to_string())
}

/// Under Slurm each task must come to the same id by itself.
fn run_id(slurm: Option<&Allocation>) -> String {
    if let Some(slurm) = slurm {
        let cluster = slurm.cluster.as_deref().unwrap_or("slurm");
        return format!("{cluster}-{}", slurm.job_id);
    }
    let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    format!("{seconds}-{:08x}", fastrand::u32(..))
}

/// The config's table of this name, as dotted keys and text.
pub(super) fn flattened(
    name: &str,
    table: &BTreeMap<String, Attribute>,
) -> Result<BTreeMap<String, String>> {
    let mut flat = BTreeMap::new();
    for (key, attribute) in table {
        ensure!(!key.trim().is_empty(), "`{name}` has an empty key");
        let pairs = match attribute {
            Attribute::Text(text) => vec![(key.clone(), text.clone())],
            Attribute::Integer(number) => vec![(key.clone(), number.to_string())],
            Attribute::Boolean(flag) => vec![(key.clone(), flag.to_string())],
            Attribute::Dotted(table) => {
                let dotted = |(inner, value)| (format!("{key}.{inner}"), value);
                flattened(name, table)?.into_iter().map(dotted).collect()
            }
        };
        for (key, value) in pairs {
            if flat.insert(key.clone(), value).is_some() {
                bail!("`{name}` sets {key:?} twice");
            }
        }
    }
    Ok(flat)
}
