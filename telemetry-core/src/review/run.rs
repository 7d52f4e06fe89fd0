//! Runs the check for a host, from its arguments and environment.

use std::path::PathBuf;
use std::process::ExitCode;

use super::golden::{Folder, Outcome};
use crate::environment;

impl Folder {
    /// Generates or checks, as the process's arguments say.
    pub fn run_as_main(&self) -> ExitCode {
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        let usage = "usage: generate | check\n\n  \
                 generate  write the telemetry files\n  \
                 check     fail if they are not current";
        let outcome = match arguments
            .iter()
            .map(|word| word.to_str())
            .collect::<Vec<_>>()[..]
        {
            [Some("generate")] => self.generate(),
            [Some("check")] => self.check(&generate_command()),
            [Some("help" | "--help" | "-h")] => Outcome::Fine(usage.to_owned()),
            _ => Outcome::Error(usage.to_owned()),
        };
        outcome.print().into()
    }

    /// Checks, or generates if the developer asks for it. It panics on a finding.
    #[track_caller]
    pub fn run_as_test(&self) {
        let is_on = |name| std::env::var_os(name).is_some_and(|value| environment::is_on(&value));
        let automation = environment::automation();
        let outcome = match is_on("TELEMETRY_UPDATE") && automation.is_none() {
            true => self.generate(),
            false => self.check("TELEMETRY_UPDATE=1 cargo test"),
        };
        if let Outcome::Finding(message) | Outcome::Error(message) = outcome {
            let note = automation
                .map(|name| format!("\nRun that outside CI: {name} shows an automated run, in which nothing is rewritten."))
                .unwrap_or_default();
            panic!("{message}{note}");
        }
    }
}

/// The command that runs this program again, as its user would type it.
fn generate_command() -> String {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    let example = program
        .parent()
        .is_some_and(|folder| folder.ends_with("examples"));
    match std::env::var("CARGO_PKG_NAME").as_deref() {
        Ok("xtask") => "cargo xtask generate".to_owned(),
        Ok(package) if example => format!("cargo run -p {package} --example {name} -- generate"),
        Ok(package) => format!("cargo run -p {package} --bin {name} -- generate"),
        Err(_) => format!("{} generate", program.display()),
    }
}
