//! The commands by which a user turns reporting off, down and on again.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

use telemetry_format::manifest::Manifest;

use super::consent::Options;
use super::describe;
use crate::app::Declaration;
use crate::decide::variables::MODE;
use crate::decide::{DO_NOT_TRACK, OptOutFiles, Reason, SURVEY, is_opt_in, needs_a_yes};
use crate::os::user;
use crate::outbox::forget_waiting;

pub(super) fn disable(app: &Declaration, options: &Options) -> Result<String, String> {
    let path = limit(app, options, DO_NOT_TRACK)?;
    Ok(format!(
        "Usage reporting is off: {} exists.\n",
        path.display()
    ))
}

pub(super) fn survey(app: &Declaration, options: &mut Options) -> Result<String, String> {
    let path = limit(app, options, SURVEY)?;
    let state = match OptOutFiles::of(app.name).opt_out() {
        Some(reason) => format!(
            "Usage reporting is still off: {reason}. To take the survey, run {}.\n",
            describe::command(app, "enable")
        ),
        None => describe::status(app, options),
    };
    Ok(format!("Wrote {}.\n{state}", path.display()))
}

/// Undoes `disable`, and leaves a user at the survey's level there. In an opt-in app, it is a yes.
pub(super) fn enable(app: &Declaration, options: &Options) -> Result<String, String> {
    let says_yes = is_opt_in(app) && OptOutFiles::of(app.name).survey().is_none();
    widen(app, options, &[DO_NOT_TRACK], says_yes)
}

pub(super) fn full(app: &Declaration, options: &Options) -> Result<String, String> {
    widen(app, options, &[DO_NOT_TRACK, SURVEY], needs_a_yes(app))
}

/// Writes the user's file of this name, deletes the reports that the file forbids, and takes back any yes.
fn limit(app: &Declaration, options: &Options, name: &str) -> Result<PathBuf, String> {
    let written = write_users_file(app, name);
    if let Some(folder) = options.folder(app) {
        forget_waiting(&*folder, name == SURVEY);
    }
    set_accepted(app, options, false)?;
    written
}

/// Removes the user's files of these names, and says what holds now.
fn widen(
    app: &Declaration,
    options: &Options,
    names: &[&str],
    says_yes: bool,
) -> Result<String, String> {
    // A file may have been made by hand, with no run since.
    options.resolve_consent(app).apply_opt_out();
    if says_yes {
        set_accepted(app, options, true)?;
    }
    let mut out = String::new();
    let folders = OptOutFiles::of(app.name).user;
    for path in folders
        .iter()
        .flat_map(|folder| names.iter().map(|name| folder.join(name)))
    {
        let removed = match path.symlink_metadata() {
            // A folder with anything in it is not ours to delete.
            Ok(entry) if entry.is_dir() => fs::remove_dir(&path),
            Ok(_) => fs::remove_file(&path),
            Err(_) => continue,
        };
        removed.map_err(|error| format!("cannot remove {}: {error}", path.display()))?;
        let _ = writeln!(out, "Removed {}.", path.display());
    }
    let consent = options.resolve_consent(app);
    let status = &consent.status;
    let is_off = !status.reason.is_on() && !status.inspecting;
    let still = if is_off { "still " } else { "" };
    let _ = writeln!(out, "Usage reporting is {still}{status}.");
    if status.reason == Reason::NotOptedIn {
        let _ = writeln!(out, "To opt in, set {}=on.", consent.variables.name(MODE));
    } else if status.is_on() && status.is_survey() && !names.contains(&SURVEY) {
        out += &describe::how_to_get_full_reports(app);
    }
    Ok(out)
}

/// Keeps the user's yes to this build's manifest, or takes any yes back.
fn set_accepted(app: &Declaration, options: &Options, is_accepted: bool) -> Result<(), String> {
    let Some((folder, outbox)) = options.folder(app).zip(describe::folder_of(app, options)) else {
        return Ok(());
    };
    if !is_accepted && outbox.accepted().is_none() {
        return Ok(());
    }
    let changed = outbox.keep_reply(is_accepted);
    changed.map_err(|error| format!("cannot write to {}: {error}", folder.path.display()))
}

fn write_users_file(app: &Declaration, name: &str) -> Result<PathBuf, String> {
    let mut cause = None;
    // A container's home is often read-only, with `XDG_CONFIG_HOME` pointing elsewhere.
    for folder in OptOutFiles::of(app.name).user {
        let path = folder.join(name);
        match create(&path) {
            Ok(()) => return Ok(path),
            Err(error) => {
                _ = cause.get_or_insert(format!("cannot write {}: {error}", path.display()))
            }
        }
    }
    let no_home = "HOME is not set, so there is no place for the opt-out file";
    let instead = match name {
        SURVEY => format!("{}_TELEMETRY=survey", Manifest::variable_prefix(app.name)),
        _ => "DO_NOT_TRACK=1".to_owned(),
    };
    Err(format!(
        "{}; set {instead} instead",
        cause.as_deref().unwrap_or(no_home)
    ))
}

/// Leaves alone whatever is there already.
fn create(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    if !user::may_create(path) {
        return Err(io::Error::other(
            "HOME is missing or is another user's, as under sudo",
        ));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, "")
}
