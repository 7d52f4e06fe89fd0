//! Keeps a host's `manifest.json` and `FIELDS.md` current, so that every change to what is
//! collected shows in a pull request.
//!
//! Use [`assert_current`] in a test, or [`main`] as an `xtask`. Give the two files a folder of
//! their own. A relative folder starts at the calling package's `CARGO_MANIFEST_DIR`, else at the
//! working directory.

#[allow(missing_docs, reason = "public for the `telemetry` program alone")]
mod diff;
#[allow(
    missing_docs,
    reason = "public for the other crates of this project alone"
)]
mod golden;
mod read;
mod rules;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use self::golden::{Folder, Outcome};
use crate::manifest::{Manifest, docs};
use crate::{App, environment};

pub(crate) mod tools {
    pub use super::diff::{Change, Diff, Effect, Rule};
    pub use super::golden::{Folder, Outcome};
    pub use super::read::{MAX_MANIFEST_BYTES, ReadError};
    pub use super::rules::is_short_version;
    pub use super::{folder_of, run_as_main, run_as_test};
    pub use crate::manifest::docs::table as markdown_table;
    pub use crate::manifest::text;
}

/// A host's whole `xtask`: the argument `generate` writes the files, and `check` compares them.
///
/// The exit code is 0 if all is well, 1 for a finding, and 2 for bad usage or a file that cannot
/// be read or written.
///
/// ```no_run
/// # #[derive(telemetry_core::Telemetry)] struct Config {}
/// # const APP: telemetry_core::App<Config> = telemetry_core::App::new("acme-engine", "1.0.0");
/// fn main() -> std::process::ExitCode {
///     telemetry_core::review::main(&APP, "telemetry")
/// }
/// ```
#[must_use = "return the exit code from `main`, or a failed check passes"]
pub fn main<C: ?Sized, E>(app: &App<C, E>, folder: impl AsRef<Path>) -> ExitCode {
    run_as_main(&folder_of(app, folder.as_ref()))
}

/// Fails a test unless the files are current. Outside CI, `TELEMETRY_UPDATE=1` rewrites them.
///
/// ```no_run
/// # #[derive(telemetry_core::Telemetry)] struct Config {}
/// # const APP: telemetry_core::App<Config> = telemetry_core::App::new("acme-engine", "1.0.0");
/// // In a `#[test]`:
/// telemetry_core::review::assert_current(&APP, "telemetry");
/// ```
///
/// # Panics
///
/// If a file is stale, missing or left over, or the declaration has a fault such as two equal
/// keys. The message names each change and the command to run.
#[track_caller]
pub fn assert_current<C: ?Sized, E>(app: &App<C, E>, folder: impl AsRef<Path>) {
    run_as_test(&folder_of(app, folder.as_ref()));
}

#[doc(hidden)]
pub fn folder_of<C: ?Sized, E>(app: &App<C, E>, path: &Path) -> Folder {
    let manifest = Manifest::of(&app.declaration);
    let files = vec![
        (golden::MANIFEST.to_owned(), manifest.to_file()),
        ("FIELDS.md".to_owned(), docs::page(&manifest)),
    ];
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    Folder {
        path: package.unwrap_or_default().join(path),
        files,
        faults: rules::faults(&app.declaration, &manifest),
    }
}

#[doc(hidden)]
pub fn run_as_main(folder: &Folder) -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let usage = "usage: generate | check\n\n  \
                 generate  write the telemetry files\n  \
                 check     fail if they are not current";
    let outcome = match arguments
        .iter()
        .map(|word| word.to_str())
        .collect::<Vec<_>>()[..]
    {
        [Some("generate")] => folder.generate(),
        [Some("check")] => folder.check(&generate_command()),
        [Some("help" | "--help" | "-h")] => Outcome::Fine(usage.to_owned()),
        _ => Outcome::Error(usage.to_owned()),
    };
    outcome.print().into()
}

#[doc(hidden)]
#[track_caller]
pub fn run_as_test(folder: &Folder) {
    let is_on = |name| std::env::var_os(name).is_some_and(|value| environment::is_on(&value));
    let in_ci = environment::CI_VARIABLES.into_iter().any(is_on);
    let outcome = match is_on("TELEMETRY_UPDATE") && !in_ci {
        true => folder.generate(),
        false => folder.check("TELEMETRY_UPDATE=1 cargo test"),
    };
    if let Outcome::Finding(message) | Outcome::Error(message) = outcome {
        let note = if in_ci {
            "\nRun that outside CI: under CI, nothing is rewritten."
        } else {
            ""
        };
        panic!("{message}{note}");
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
