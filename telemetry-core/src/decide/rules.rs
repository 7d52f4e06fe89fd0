//! Decides whether to report, with no I/O. The first rule that holds decides.

use std::path::PathBuf;

use telemetry_format::manifest::Manifest;
use telemetry_format::version;

use super::build::{BUILD, Build, is_opt_in, needs_a_yes};
use super::status::{Level, Reason, Status};
use super::variables::{ACCEPT, CARGO, MODE, OPT_OUTS, RANK_VARIABLES, Variables};
use crate::app::Declaration;
use crate::environment::{NO, is_any, is_on};

/// The values of `<APP>_TELEMETRY` that turn on full reports or the survey.
const YES: [&str; 5] = ["on", "1", "true", "yes", "survey"];

/// All that the decision depends on.
pub(crate) struct Circumstances<'a> {
    pub(crate) app: &'a Declaration,
    pub(crate) manifest: &'a Manifest,
    pub(crate) variables: &'a Variables,
    pub(crate) user_choice: Option<bool>,
    pub(crate) opt_out_file: Option<Reason>,
    pub(crate) survey_file: Option<PathBuf>,
    /// Why there is nowhere to send to, if so.
    pub(crate) no_destination: Option<Reason>,
    /// The variable that shows a run under CI, in a test or in a package build.
    pub(crate) automation: Option<&'static str>,
    /// Whether Python's `multiprocessing` has started this process.
    pub(crate) is_worker: bool,
    pub(crate) earlier_yes: EarlierYes,
    pub(crate) lacks_a_folder: bool,
}

/// What the user has said with a command.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EarlierYes {
    None,
    /// The yes was to a release that collected less.
    Lapsed,
    Holds,
}

pub(crate) fn decide(given: &Circumstances) -> Status {
    let (app, variables) = (given.app, given.variables);
    let mut reason = opt_out(given.user_choice, variables)
        .or_else(|| given.opt_out_file.clone())
        .or_else(|| (BUILD == Build::Off).then_some(Reason::OffInThisBuild))
        .or_else(|| given.no_destination.clone())
        .or_else(|| unapproved(given))
        .unwrap_or_else(|| by_circumstance(given));
    let mut level = match asks_for(variables, &["survey"]) || given.survey_file.is_some() {
        true => Level::SurveyByChoice,
        false => Level::Full,
    };
    if !is_opt_in(app) && matches!(reason, Reason::NotOptedIn | Reason::OptInLapsed) {
        (reason, level) = (Reason::Default, Level::SurveyByDefault);
    }
    if reason.is_on() {
        if level != Level::Full && (given.lacks_a_folder || given.manifest.survey.is_none()) {
            reason = Reason::NoSurvey;
        } else if app.daily.is_some() && given.lacks_a_folder {
            reason = Reason::NoFolder;
        }
    }
    Status {
        reason,
        inspecting: is_inspecting(variables),
        level,
    }
}

pub(crate) fn is_inspecting(variables: &Variables) -> bool {
    asks_for(variables, &["inspect"])
}

fn asks_for(variables: &Variables, modes: &[&str]) -> bool {
    variables.get(MODE).is_some_and(|mode| is_any(mode, modes))
}

/// The user's "no", by the host's option or by a variable. Nothing overrides it.
pub(crate) fn opt_out(user_choice: Option<bool>, variables: &Variables) -> Option<Reason> {
    if user_choice == Some(false) {
        return Some(Reason::UserChoice);
    }
    let is_set = |name: &&'static str| variables.get(name).is_some_and(|value| is_on(value));
    if let Some(variable) = OPT_OUTS.into_iter().find(is_set) {
        return Some(Reason::OptOutVariable(variables.name(variable)));
    }
    match variables.get(MODE)? {
        mode if is_any(mode, &NO) => Some(Reason::OptOutVariable(variables.name(MODE))),
        mode if is_any(mode, &YES) || is_inspecting(variables) => None,
        _ => Some(Reason::NotUnderstood(variables.name(MODE))),
    }
}

/// The maintainers must have reviewed this build's manifest, and so must a user who asks to.
fn unapproved(given: &Circumstances) -> Option<Reason> {
    let (app, variables, digest) = (given.app, given.variables, given.manifest.digest.clone());
    let accepted = variables.get(ACCEPT);
    let accepted = accepted.map(|list| list.to_string_lossy().to_ascii_lowercase());
    let mut reviewed = app.reviewed.unwrap_or_default().iter();
    if !reviewed.any(|file| file.contains(&digest)) {
        Some(Reason::NotReviewed(digest))
    } else if accepted.is_some_and(|list| !list.contains(&digest)) {
        let variable = variables.name(ACCEPT);
        Some(Reason::NotAccepted { variable, digest })
    } else {
        version::public(app.version)
            .is_none()
            .then_some(Reason::InvalidVersion)
    }
}

fn by_circumstance(given: &Circumstances) -> Reason {
    let variables = given.variables;
    let rank = RANK_VARIABLES
        .into_iter()
        .find(|name| variables.get(name).is_some());
    let is_not_zero = |name: &&'static str| variables.text(name).map(str::parse) != Some(Ok(0_u64));
    let development = given.automation.or(variables.get(CARGO).map(|_| CARGO));
    let is_asked = asks_for(variables, &YES);
    if let Some(variable) = rank.filter(is_not_zero) {
        Reason::Rank(variable)
    } else if given.is_worker && variables.deployment().is_none() {
        Reason::Worker
    } else if let Some(variable) = development.filter(|_| !is_asked) {
        Reason::Development(variable)
    } else if let Some(file) = &given.survey_file {
        Reason::SurveyFile(file.clone())
    } else if is_asked {
        Reason::Requested(variables.name(MODE))
    } else if !needs_a_yes(given.app) || given.user_choice == Some(true) {
        Reason::Default
    } else {
        match given.earlier_yes {
            EarlierYes::None => Reason::NotOptedIn,
            EarlierYes::Lapsed => Reason::OptInLapsed,
            EarlierYes::Holds => Reason::Default,
        }
    }
}
