//! Decides whether to report, with no I/O. The first rule that holds decides.

use super::snapshot::{ACCEPT, CARGO, ENDPOINT, MODE, OPT_OUTS, RANK_VARIABLES, Snapshot};
use super::status::{Level, Reason, Status};
use crate::app::Declaration;
use crate::environment::{CI_VARIABLES, NO, is_any, is_on};
use crate::http::NoRoute;
use crate::manifest;
use crate::sink::Endpoint;
use telemetry_format::version;

/// To full reports, or to the survey.
const YES: [&str; 5] = ["on", "1", "true", "yes", "survey"];

/// What the host adds to the environment's say.
#[derive(Clone, Copy)]
pub(super) struct Host<'a> {
    pub(super) app: &'a Declaration,
    pub(super) user_choice: Option<bool>,
    pub(super) has_sink: bool,
    pub(super) invalid_http_option: bool,
}

pub(super) struct Decision {
    pub(super) status: Status,
    /// `None` for the host's sink, or if there is nowhere to send.
    pub(super) endpoint: Option<Endpoint>,
}

pub(super) fn decide(host: Host, snapshot: &Snapshot) -> Decision {
    let endpoint = opt_out(host, snapshot).map_or_else(|| endpoint(host, snapshot), Err);
    let (reason, endpoint) = match endpoint {
        Ok(endpoint) => {
            let reason = unapproved(host.app, snapshot);
            (
                reason.unwrap_or_else(|| by_circumstance(host, snapshot)),
                endpoint,
            )
        }
        Err(reason) => (reason, None),
    };
    let inspecting = is_inspecting(snapshot);
    let level = match asks_for(snapshot, &["survey"]) || snapshot.survey_file.is_some() {
        true => Level::SurveyByChoice,
        false => Level::Full,
    };
    let status = Status {
        reason,
        inspecting,
        level,
    };
    Decision { status, endpoint }
}

pub(super) fn is_inspecting(snapshot: &Snapshot) -> bool {
    asks_for(snapshot, &["inspect"])
}

fn asks_for(snapshot: &Snapshot, modes: &[&str]) -> bool {
    snapshot.get(MODE).is_some_and(|mode| is_any(mode, modes))
}

/// The user's "no", in any of its forms. Nothing overrides it.
pub(super) fn opt_out(host: Host, snapshot: &Snapshot) -> Option<Reason> {
    if host.user_choice == Some(false) {
        return Some(Reason::UserChoice);
    }
    if let Some(variable) = first_switched_on(&OPT_OUTS, snapshot) {
        return Some(Reason::OptOutVariable(snapshot.name(variable)));
    }
    match snapshot.get(MODE) {
        Some(mode) if is_any(mode, &NO) => Some(Reason::OptOutVariable(snapshot.name(MODE))),
        Some(mode) if !is_any(mode, &YES) && !is_inspecting(snapshot) => {
            Some(Reason::NotUnderstood(snapshot.name(MODE)))
        }
        _ => snapshot.opt_out_file.clone().map(Reason::OptOutFile),
    }
}

/// The user's endpoint comes before the host's sink, and that before the declared endpoint.
/// A user who names a place and mistypes it has not agreed to the others.
fn endpoint(host: Host, snapshot: &Snapshot) -> Result<Option<Endpoint>, Reason> {
    let (url, variable) = match (snapshot.get(ENDPOINT), host.app.endpoint) {
        (Some(url), _) => (url.to_str(), Some(ENDPOINT)),
        (None, _) if host.has_sink => return Ok(None),
        (None, Some(url)) => (Some(url), None),
        (None, None) => return Err(Reason::NoDestination),
    };
    match url.and_then(Endpoint::parse) {
        None => Err(Reason::InvalidEndpoint(
            variable.map(|name| snapshot.name(name)),
        )),
        Some(Err(NoRoute::UnusableProxy)) => Err(Reason::UnusableProxy),
        Some(Err(NoRoute::NoTlsProvider)) => Err(Reason::NoTlsProvider),
        Some(Ok(Endpoint::Http(_))) if host.invalid_http_option => Err(Reason::InvalidHttpOption),
        Some(Ok(endpoint)) => Ok(Some(endpoint)),
    }
}

/// Where the host or its user has approved manifests, a build with any other is off.
fn unapproved(app: &Declaration, snapshot: &Snapshot) -> Option<Reason> {
    let accepted = snapshot
        .get(ACCEPT)
        .map(|list| list.to_string_lossy().to_ascii_lowercase());
    if app.reviewed.is_none() && accepted.is_none() {
        return None;
    }
    let digest = snapshot
        .manifest
        .get_or_init(|| manifest::of(app))
        .digest
        .clone();
    if app
        .reviewed
        .is_some_and(|files| !files.iter().any(|file| file.contains(&digest)))
    {
        Some(Reason::NotReviewed(digest))
    } else if accepted.is_some_and(|list| !list.contains(&digest)) {
        let variable = snapshot.name(ACCEPT);
        Some(Reason::NotAccepted { variable, digest })
    } else {
        (!version::may_be_sent(app.version, 2)).then_some(Reason::InvalidVersion)
    }
}

fn by_circumstance(host: Host, snapshot: &Snapshot) -> Reason {
    let rank = RANK_VARIABLES
        .into_iter()
        .find(|name| snapshot.get(name).is_some());
    let is_not_zero = |name: &&'static str| snapshot.text(name).map(str::parse) != Some(Ok(0_u64));
    let development =
        || first_switched_on(&CI_VARIABLES, snapshot).or(snapshot.get(CARGO).map(|_| CARGO));
    let is_asked = asks_for(snapshot, &YES);
    if let Some(variable) = rank.filter(is_not_zero) {
        Reason::Rank(variable)
    } else if let Some(variable) = development().filter(|_| !is_asked) {
        Reason::Development(variable)
    } else if let Some(file) = &snapshot.survey_file {
        Reason::SurveyFile(file.clone())
    } else if is_asked {
        Reason::Requested(snapshot.name(MODE))
    } else if host.app.needs_a_yes() && host.user_choice != Some(true) {
        Reason::NotOptedIn
    } else {
        Reason::Default
    }
}

fn first_switched_on(variables: &[&'static str], snapshot: &Snapshot) -> Option<&'static str> {
    variables
        .iter()
        .copied()
        .find(|variable| snapshot.get(variable).is_some_and(|value| is_on(value)))
}
