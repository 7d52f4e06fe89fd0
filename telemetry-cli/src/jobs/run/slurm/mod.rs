//! Reads what Slurm says about the job in the environment.

mod hostlist;
mod state;

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr};

use anyhow::{Context, Result};

pub(super) use self::state::JobState;
use super::environment::variable;

pub(super) struct Allocation {
    pub(super) job_id: String,
    pub(super) cluster: Option<String>,
    pub(super) nodes: Vec<String>,
    /// Set if `srun` started this process as one task of several.
    pub(super) step: Option<Step>,
}

#[derive(Clone)]
pub(super) struct Step {
    /// Tells this step from any other on the cluster.
    pub(super) id: String,
    pub(super) task: u32,
    pub(super) tasks: u32,
    pub(super) first_on_node: bool,
    pub(super) has_other_nodes: bool,
    /// The node of task 0, unless that is this machine.
    lead_node: Option<String>,
}

impl Allocation {
    pub(super) fn current() -> Result<Option<Self>> {
        let Some(job_id) = variable("SLURM_JOB_ID") else {
            return Ok(None);
        };
        // A heterogeneous job has components, each with an id and nodes of its own.
        let job_id = variable("SLURM_JOB_ID_HET_GROUP_0").unwrap_or(job_id);
        let components = (0..).map(|group| format!("SLURM_JOB_NODELIST_HET_GROUP_{group}"));
        let lists = components.take_while(|name| variable(name).is_some());
        let mut nodes = Vec::new();
        for list in lists.chain(["SLURM_JOB_NODELIST".to_owned()]) {
            nodes.extend(hosts(&list)?);
        }
        let mut seen = BTreeSet::new();
        nodes.retain(|node| seen.insert(node.clone()));
        Ok(Some(Self {
            step: Step::current(&job_id, &nodes)?,
            cluster: variable("SLURM_CLUSTER_NAME"),
            job_id,
            nodes,
        }))
    }

    /// The nodes that cannot reach this machine's loopback. Under `salloc`, which leaves its user on
    /// the login node, that is all of them.
    pub(super) fn other_nodes(&self) -> Vec<String> {
        let here = node_name();
        let others = self.nodes.iter().filter(|node| **node != here);
        others.cloned().collect()
    }
}

impl Step {
    fn current(job_id: &str, job_nodes: &[String]) -> Result<Option<Self>> {
        // A batch script is task 0 of SLURM_NTASKS too, but it is in no step.
        let task = number("SLURM_PROCID")?.unwrap_or(0);
        let tasks = number("SLURM_STEP_NUM_TASKS")?.unwrap_or(1);
        if task == 0 && (tasks == 1 || is_typed_into_a_shell()) {
            return Ok(None);
        }
        let step_nodes = hosts("SLURM_STEP_NODELIST")?;
        let step = number("SLURM_STEP_ID")?.unwrap_or(0);
        let restarts = number("SLURM_RESTART_COUNT")?.unwrap_or(0);
        let first = step_nodes.first().or(job_nodes.first());
        Ok(Some(Self {
            id: format!("{job_id}.{step}.{restarts}"),
            task,
            tasks,
            first_on_node: number("SLURM_LOCALID")?.unwrap_or(task) == 0,
            has_other_nodes: job_nodes.iter().any(|node| *node != node_name()),
            lead_node: first.filter(|node| **node != node_name()).cloned(),
        }))
    }

    /// Where this task reaches task 0, given the address that task 0 listens on, if that is known.
    pub(super) fn lead_host(&self, listen: Option<IpAddr>) -> String {
        let fixed = listen.filter(|address| !address.is_unspecified());
        let fixed = fixed.map(|address| address.to_string());
        let host = fixed.or_else(|| self.lead_node.clone());
        host.unwrap_or_else(|| Ipv4Addr::LOCALHOST.to_string())
    }
}

/// Under `srun -n4 --pty bash`, where no other task will run this program. The tasks of an `srun`
/// that is typed there inherit the first variable too, but have no terminal.
fn is_typed_into_a_shell() -> bool {
    let is_not_the_task = |task: String| {
        task != std::process::id().to_string() && std::fs::File::open("/dev/tty").is_ok()
    };
    variable("SLURM_PTY_PORT").is_some() && variable("SLURM_TASK_PID").is_none_or(is_not_the_task)
}

/// This machine's name, as Slurm has it if it is a node.
pub(super) fn node_name() -> String {
    let host = || nix::unistd::gethostname().ok()?.into_string().ok();
    let name = variable("SLURMD_NODENAME").or_else(host);
    name.unwrap_or_else(|| "localhost".to_owned())
}

fn number(name: &str) -> Result<Option<u32>> {
    let number = variable(name).map(|text| text.parse()).transpose();
    number.with_context(|| format!("{name} is not a number"))
}

fn hosts(name: &str) -> Result<Vec<String>> {
    hostlist::expand(&variable(name).unwrap_or_default())
        .with_context(|| format!("cannot read the nodes in {name}"))
}
