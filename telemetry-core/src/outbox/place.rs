//! Where the folder is.

use std::env::var_os;
use std::path::{Path, PathBuf};

use telemetry_format::manifest::Manifest;

use crate::environment::is_any;
use crate::os::user;

/// `None` if the user has no home. The user's variable comes before the host's `state_dir`.
pub(crate) fn place(app: &str, state_dir: Option<&Path>) -> Option<PathBuf> {
    let parent = match variable(&(Manifest::variable_prefix(app) + "_TELEMETRY_STATE")) {
        Some(path) => match (path.strip_prefix("~"), user::home()) {
            // No shell has expanded the tilde, as in a unit file.
            (Ok(rest), home) => home?.join(rest),
            // If a relative path started at the working directory, each would be another install.
            (_, Some(home)) if !path.join("telemetry/state.json").exists() => home.join(path),
            _ => path,
        },
        None => state_dir.map(Path::to_owned).or_else(|| usual_place(app))?,
    };
    std::path::absolute(parent.join("telemetry")).ok()
}

fn usual_place(app: &str) -> Option<PathBuf> {
    let of_user = absolute("XDG_STATE_HOME").or_else(|| match () {
        () if cfg!(windows) => absolute("LOCALAPPDATA"),
        () if cfg!(target_os = "macos") => {
            Some(absolute("HOME")?.join("Library/Application Support"))
        }
        () => Some(absolute("HOME")?.join(".local/state")),
    });
    let of_user = of_user.map(|folder| folder.join(app));
    let of_service =
        absolute("STATE_DIRECTORY").and_then(|list| std::env::split_paths(&list).next());
    match (of_user, of_service) {
        // A second folder would be a second install.
        (Some(used), Some(_)) if used.join("telemetry").is_dir() => Some(used),
        (of_user, of_service) => of_service.or(of_user),
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = var_os(name).filter(|value| !is_any(value, &[""]))?;
    let trimmed = value.to_str().map(|text| text.trim().into());
    Some(trimmed.unwrap_or(value.into()))
}

fn absolute(name: &str) -> Option<PathBuf> {
    variable(name).filter(|path| path.is_absolute())
}
