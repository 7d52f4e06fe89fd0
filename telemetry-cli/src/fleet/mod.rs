//! For a maintainer: receives the reports of a fleet, and answers questions from them.

mod day;
mod demo;
mod inbox;
mod log;
mod manifests;
mod publish;
mod pull;
mod questions;
mod receive;
mod renames;
mod report;
mod sql;
mod stored;
mod validate;
mod walk;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Receive(receive::Args),
    Pull(pull::Args),
    Validate(validate::Args),
    Report(report::Args),
    Publish(publish::Args),
    Sql(sql::Args),
    Demo(demo::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Receive(args) => receive::run(&args),
            Self::Pull(args) => pull::run(&args),
            Self::Validate(args) => validate::run(&args),
            Self::Report(args) => report::run(&args),
            Self::Publish(args) => publish::run(&args),
            Self::Sql(args) => sql::run(&args),
            Self::Demo(args) => demo::run(&args),
        }
    }
}

#[cfg(feature = "_schemas")]
pub(crate) fn schemas() -> Vec<(&'static str, schemars::Schema)> {
    use schemars::schema_for;
    vec![
        ("validate", schema_for!(validate::Validation)),
        ("published-week", schema_for!(publish::PublishedWeek)),
        ("usage", schema_for!(report::FleetAnswer)),
    ]
}
