//! Checks the config against this machine and decides what will run.
//!
//! It takes the run's ports, and claims the names in the job's folder that no other run may have.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};

use super::args::Args;
use super::collector::Collector;
use super::config::{Config, TURN_OFF};
use super::folder::Folder;
use super::identity::{Identity, RUN_ID};
use super::profile::{Profile, Profiler};
use super::scrape::{self, Target};
use super::slurm::{Allocation, Step};
use super::{environment, sampler, tasks, token};
use crate::jobs::record::DEFAULT_FOLDER;

pub(super) struct Plan {
    pub(super) config: Config,
    pub(super) folder: Folder,
    pub(super) identity: Identity,
    /// The run's id, once task 0 has sent it to this task.
    pub(super) run_id_from_leader: OnceLock<String>,
    pub(super) role: Role,
    pub(super) targets: Vec<Target>,
    pub(super) job: Vec<OsString>,
    pub(super) profile: Option<Profile>,
    pub(super) profiles_gpu: bool,
    /// The folder for this machine's GPU samples.
    pub(super) devices: Option<PathBuf>,
    /// The file for the copy of the job's output.
    pub(super) output: Option<PathBuf>,
    pub(super) nodes: Vec<String>,
    pub(super) slurm_job: Option<String>,
}

/// This process's part in giving the job one collector.
pub(super) enum Role {
    /// This process runs the collector, for the other tasks of its step too.
    Lead(Box<Collector>, Option<Step>),
    /// Task 0 of this step runs the collector.
    Follow(Step),
    /// An outer `telemetry run`, which has this run id, runs the collector.
    Nested(String),
}

impl Plan {
    /// If the plan fails `check`, the job's other tasks are called off, as after any error.
    pub(super) fn new(args: &Args, config: Config, check: fn(&Self) -> Result<()>) -> Result<Self> {
        let (outer_id, outer_folder) = environment::outer_run().unzip();
        let slurm = Allocation::current()?;
        let identity = Identity::new(&config, slurm.as_ref());
        let fresh = identity.as_ref().ok().filter(|_| args.config.is_none());
        let fresh =
            fresh.map(|identity| Path::new(DEFAULT_FOLDER).join(&identity.attributes[RUN_ID]));
        let job_dir = [&args.job_dir, &outer_folder, &config.job_dir, &fresh]
            .into_iter()
            .find_map(Option::as_ref)
            .filter(|path| !path.as_os_str().is_empty())
            .with_context(|| format!("no folder for the job: set `job_dir`, {TURN_OFF}"))?;
        let (folder, identity) = (Folder::new(job_dir, args.dry_run)?, identity?);
        let step = slurm.as_ref().and_then(|slurm| slurm.step.clone());
        let leads = step.filter(|step| step.task == 0 && outer_id.is_none() && !args.dry_run);
        Self::in_folder(args, config, folder.clone(), identity, slurm, outer_id)
            .and_then(|plan| check(&plan).map(|()| plan))
            .inspect_err(|_| leads.iter().for_each(|step| tasks::call_off(step, &folder)))
    }

    fn in_folder(
        args: &Args,
        config: Config,
        folder: Folder,
        mut identity: Identity,
        slurm: Option<Allocation>,
        outer_id: Option<String>,
    ) -> Result<Self> {
        let step = slurm.as_ref().and_then(|slurm| slurm.step.clone());
        let other_nodes = slurm.as_ref().map_or(Vec::new(), Allocation::other_nodes);
        find_job(&args.command)?;
        ensure!(
            outer_id.is_none() || args.scrape.is_empty(),
            "only the outer `telemetry run` scrapes; move --scrape there"
        );

        let role = match (outer_id, step.clone()) {
            (Some(id), _) => Role::Nested(id),
            (None, Some(step)) if step.task > 0 => Role::Follow(step),
            (None, step) => {
                if slurm.is_some() {
                    identity.make_run_id_unique(&config, &folder)?;
                }
                let collector = Collector::new(&config, &folder, &identity, &other_nodes)?;
                Role::Lead(Box::new(collector), step)
            }
        };
        let spread = slurm.as_ref().filter(|_| !other_nodes.is_empty());
        let nodes = spread.map(|slurm| &slurm.nodes[..]);
        let targets = scrape::targets(&config.scrape, nodes, &identity)?;

        let node = super::slurm::node_name();
        let process = match &step {
            Some(step) => format!("task{}", step.task),
            None => node.clone(),
        };
        let claim = |kind, name: &str| Ok(folder.claim(kind, name)?.0);
        let samples_here = args.devices && step.is_none_or(|step| step.first_on_node);
        let samples = samples_here && sampler::finds_gpu(config.required)?;
        let profile = args.profile.map(|profiler| {
            let folder = || claim("profile", &format!("{profiler}-{process}"));
            Profile::new(profiler, &args.profile_option, folder)
        });
        let profile = profile.transpose()?;
        let output = config.keep_output.then(|| claim("output", &process));
        Ok(Self {
            profile,
            profiles_gpu: matches!(args.profile, Some(Profiler::Nsys | Profiler::Ncu)),
            output: output.transpose()?.map(|folder| folder.join("output.log")),
            devices: samples.then(|| claim("devices", &node)).transpose()?,
            slurm_job: slurm.as_ref().map(|slurm| slurm.job_id.clone()),
            nodes: match slurm {
                Some(slurm) if !slurm.nodes.is_empty() => slurm.nodes,
                _ => vec![node],
            },
            job: args.command.clone(),
            config,
            folder,
            identity,
            run_id_from_leader: OnceLock::new(),
            role,
            targets,
        })
    }

    /// Inside another run, this is the outer run's id.
    pub(super) fn run_id(&self) -> &str {
        match (&self.role, self.run_id_from_leader.get()) {
            (Role::Nested(id), _) | (_, Some(id)) => id,
            _ => &self.identity.attributes[RUN_ID],
        }
    }

    /// The job's words as they may be shown or stored.
    pub(super) fn job_without_token(&self) -> Vec<String> {
        let variable = self.config.token_env.trim();
        let hide = |word: &OsString| {
            let word = token::without(variable, &word.to_string_lossy());
            token::without(token::JOB_VARIABLE, &word)
        };
        self.job.iter().map(hide).collect()
    }
}

pub(super) fn find_job(command: &[OsString]) -> Result<PathBuf> {
    which::which(&command[0]).map_err(|_| {
        let name = command[0].display();
        anyhow!("cannot run the job: `{name}` is not an executable file, nor one on PATH")
    })
}
