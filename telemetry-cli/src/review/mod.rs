//! For a reviewer: does a change collect more, and could it identify someone?

mod diff;
mod show;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Diff(diff::Args),
    Show(show::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Diff(args) => diff::run(&args),
            Self::Show(args) => show::run(&args),
        }
    }
}

#[cfg(feature = "_schemas")]
pub(crate) fn schemas() -> Vec<(&'static str, schemars::Schema)> {
    use schemars::schema_for;
    vec![
        ("diff", schema_for!(diff::DiffAnswer)),
        ("show", schema_for!(show::ShowAnswer)),
    ]
}
