//! `telemetry run`: runs a job, and keeps its traces, metrics and logs.
//!
//! `plan` checks everything, and `launch` carries a plan out.

mod args;
mod collector;
mod config;
mod describe;
mod environment;
mod folder;
mod identity;

mod launch;

mod plan;
mod process;
mod profile;

mod receiver;
mod sampler;
mod scrape;
mod slurm;
mod stderr;
mod tasks;
mod token;

mod variables;

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

pub(crate) use self::args::Args;
pub(crate) use self::config::Config;
use self::config::Service;
use self::plan::Plan;
pub(crate) use self::process::watch;
#[cfg(feature = "_schemas")]
pub(crate) use self::profile::Settings as ProfileSettings;
use self::stderr::warn;
use crate::output;

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let mut config = match &args.config {
        Some(path) => Config::read(path)?,
        None => Config::without_file(&args.command[0]),
    };
    config.keep_arguments |= args.keep_arguments;
    config.keep_output |= args.keep_output;
    for &port in BTreeSet::from_iter(&args.scrape) {
        let service = Service::on_each_node(&format!("port-{port}"), port);
        config.scrape.services.push(service);
    }
    if !config.enabled {
        return run_bare(args);
    }
    let plan = Plan::new(args, config, variables::check)?;
    if args.dry_run {
        let code = launch::check_collector(&plan)?;
        if code == ExitCode::SUCCESS {
            output::print(&describe::plan(&plan))?;
        }
        return Ok(code);
    }
    launch::run(&plan)
}

/// Replaces this process with the job, so that nothing stands between the job and its caller.
fn run_bare(args: &Args) -> Result<ExitCode> {
    if args.devices || args.profile.is_some() || !args.scrape.is_empty() {
        warn("`enabled = false` also turns off --scrape, --devices and --profile");
    }
    if args.dry_run {
        plan::find_job(&args.command)?;
        output::print("`enabled = false`: the job would run alone, and nothing be written\n")?;
        return Ok(ExitCode::SUCCESS);
    }
    let (program, arguments) = (&args.command[0], &args.command[1..]);
    Err(Command::new(program).args(arguments).exec())
        .with_context(|| format!("cannot run {}", program.display()))
}
