//! For an operator: runs a job, keeps its data, and reads what the job left.
//!
//! `run` and `devices` write a job's folder. `job`, `goodput` and `requests` answer from the folder,
//! which they all get through `read`.

// `run` is for Unix, and parts of the readers serve only `run`.
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

mod devices;
mod goodput;
mod job;
mod read;
mod record;
mod requests;
#[cfg(unix)]
mod run;
mod table;
mod words;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Job(job::Args),
    Requests(requests::Args),
    Devices(devices::Args),
    #[cfg(unix)]
    Run(run::Args),
    #[cfg(unix)]
    #[command(hide = true)]
    RunWatch(run::watch::Args),
    Goodput(goodput::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Job(args) => job::run(&args),
            Self::Requests(args) => requests::run(&args),
            Self::Devices(args) => devices::run(&args),
            #[cfg(unix)]
            Self::Run(args) => run::run(&args),
            #[cfg(unix)]
            Self::RunWatch(args) => run::watch::run(&args),
            Self::Goodput(args) => goodput::run(&args),
        }
    }
}

#[cfg(feature = "_schemas")]
pub(crate) fn schemas() -> Vec<(&'static str, schemars::Schema)> {
    use schemars::schema_for;
    let own = vec![
        #[cfg(unix)]
        ("job", schema_for!(run::Config)),
        #[cfg(unix)]
        ("profile", schema_for!(run::ProfileSettings)),
        ("run", schema_for!(record::Record)),
        ("job-report", schema_for!(job::JobReport)),
        ("goodput", schema_for!(goodput::GoodputAnswer)),
        ("device-sample", schema_for!(devices::Sample)),
    ];
    [own, requests::schemas()].concat()
}
