//! Decides whether to report, from a snapshot alone. The first rule that holds decides.

use super::snapshot::{CARGO, ENDPOINT, MODE, OPT_OUTS, RANK_VARIABLES, Snapshot};
use super::status::{Reason, Status};
use crate::app::Declaration;
use crate::environment::{CI_VARIABLES, NO, is_any, is_on};
use crate::sink::Endpoint;

const YES: [&str; 4] = ["on", "1", "true", "yes"];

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
    let (reason, endpoint) =
        match opt_out(host, snapshot).map_or_else(|| endpoint(host, snapshot), Err) {
            Ok(endpoint) => (by_circumstance(host, snapshot), endpoint),
            Err(reason) => (reason, None),
        };
    let inspecting = is_inspecting(snapshot);
    let status = Status { reason, inspecting };
    Decision { status, endpoint }
}

pub(super) fn is_inspecting(snapshot: &Snapshot) -> bool {
    snapshot
        .get(MODE)
        .is_some_and(|mode| is_any(mode, &["inspect"]))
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
    let endpoint = match (snapshot.get(ENDPOINT), host.app.endpoint) {
        (Some(url), _) => (url.to_str().and_then(Endpoint::parse))
            .ok_or_else(|| Reason::InvalidEndpoint(Some(snapshot.name(ENDPOINT))))?,
        (None, _) if host.has_sink => return Ok(None),
        (None, Some(url)) => Endpoint::parse(url).ok_or(Reason::InvalidEndpoint(None))?,
        (None, None) => return Err(Reason::NoDestination),
    };
    match endpoint {
        Endpoint::Http(_) if host.invalid_http_option => Err(Reason::InvalidHttpOption),
        _ => Ok(Some(endpoint)),
    }
}

fn by_circumstance(host: Host, snapshot: &Snapshot) -> Reason {
    let is_not_zero = |name: &&'static str| {
        let rank = snapshot
            .text(name)
            .and_then(|rank| rank.parse::<u64>().ok());
        snapshot.get(name).is_some() && rank != Some(0)
    };
    let development =
        || first_switched_on(&CI_VARIABLES, snapshot).or(snapshot.get(CARGO).map(|_| CARGO));
    if let Some(variable) = RANK_VARIABLES.into_iter().find(is_not_zero) {
        Reason::Rank(variable)
    } else if snapshot.get(MODE).is_some_and(|mode| is_any(mode, &YES)) {
        Reason::Requested(snapshot.name(MODE))
    } else if let Some(variable) = development() {
        Reason::Development(variable)
    } else if host.app.opt_in && host.user_choice != Some(true) {
        Reason::NotOptedIn
    } else {
        Reason::Default
    }
}

fn first_switched_on(variables: &[&'static str], snapshot: &Snapshot) -> Option<&'static str> {
    (variables.iter().copied())
        .find(|variable| snapshot.get(variable).is_some_and(|value| is_on(value)))
}
