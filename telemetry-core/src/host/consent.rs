//! Gathers what the decision depends on, and reads no more of the surroundings than that needs.

use std::path::PathBuf;
use std::sync::Arc;

use crate::app::Declaration;
use crate::decide::variables::ENDPOINT;
use crate::decide::{
    self, Circumstances, EarlierYes, Level, OptOutFiles, Reason, Status, Variables,
};
use crate::http::NoRoute;
use crate::machine::ThisMachine;
use crate::outbox::{Folder, Outbox, Store, forget_waiting, place};
use crate::run::{BeforeReport, HostsNotice, OptOut};
use crate::send::{Endpoint, HttpOptions, Transport};
use crate::{environment, os};

/// What a host, or its launcher, has chosen at run time.
#[derive(Default)]
pub(super) struct Options {
    pub(super) user_choice: Option<bool>,
    pub(super) asks: bool,
    pub(super) entry: Option<&'static str>,
    pub(super) role: Option<&'static str>,
    /// Random, unless a launcher has given one.
    pub(super) deployment: Option<String>,
    pub(super) sink: Option<Box<dyn Transport>>,
    pub(super) http: HttpOptions,
    pub(super) before_report: Option<BeforeReport>,
    pub(super) notice: Option<HostsNotice>,
    pub(super) state_dir: Option<PathBuf>,
}

/// The decision, and what it was made from.
pub(super) struct Consent {
    pub(super) status: Status,
    pub(super) variables: Variables,
    /// The folder, whether or not it can be used.
    pub(super) folder: Option<Arc<Folder>>,
    /// `None` if reporting is off for a reason that needed none of this.
    pub(super) details: Option<Details>,
}

pub(super) struct Details {
    pub(super) files: OptOutFiles,
    /// `None` for the host's sink, or if there is nowhere to send.
    pub(super) endpoint: Option<Endpoint>,
    /// The outbox in memory, for this build and destination.
    pub(super) memory: Outbox,
    /// Whether this run was given neither a yes nor an endpoint of the user's own.
    pub(super) is_on_by_default: bool,
    /// Whether there is no earlier yes either, so that the user has to be told.
    pub(super) needs_notice: bool,
}

impl Options {
    /// A program with more rights than its caller gets no folder, as the caller would pick the place.
    pub(super) fn folder(&self, app: &Declaration) -> Option<Arc<Folder>> {
        let may_have_one = app.remembers && !os::user::is_privileged();
        let path = may_have_one.then(|| place(app.name, self.state_dir.as_deref()))??;
        Some(Arc::new(Folder { path }))
    }

    pub(super) fn resolve_consent(&self, app: &Declaration) -> Consent {
        let (mut variables, folder) = (Variables::of_opt_outs(app), self.folder(app));
        let is_inspecting = decide::is_inspecting(&variables);
        let off = |reason, variables| Consent {
            status: Status::of(reason),
            variables,
            folder: folder.clone(),
            details: None,
        };
        if os::user::is_privileged() {
            return off(Reason::Privileged, variables);
        }
        if let Some(reason) =
            decide::opt_out(self.user_choice, &variables).filter(|_| !is_inspecting)
        {
            return off(reason, variables);
        }
        let mut files = OptOutFiles::of(app.name);
        let opt_out_file = files.opt_out();
        if let Some(reason) = opt_out_file.clone().filter(|_| !is_inspecting) {
            return off(reason, variables);
        }

        variables.read_the_rest();
        let (endpoint, no_destination) = match self.endpoint(app, &variables) {
            Ok(endpoint) => (endpoint, None),
            Err(reason) => (None, Some(reason)),
        };
        let destination = endpoint.as_ref().map_or("sink".to_owned(), Endpoint::whole);
        let memory = Outbox::in_memory(app, &destination, Arc::new(ThisMachine::new()));
        let in_folder = folder.clone().map(|folder| memory.in_folder(folder));
        let needs_a_folder = app.daily.is_some() || memory.manifest.survey.is_some();
        let mut given = Circumstances {
            app,
            manifest: &memory.manifest,
            variables: &variables,
            user_choice: self.user_choice,
            opt_out_file,
            survey_file: files.survey(),
            no_destination,
            automation: environment::automation(),
            is_worker: environment::is_python_worker(),
            earlier_yes: in_folder
                .as_ref()
                .filter(|_| decide::needs_a_yes(app))
                .map_or(EarlierYes::None, earlier_yes),
            lacks_a_folder: needs_a_folder && !is_usable(folder.as_deref(), in_folder.as_ref()),
        };
        let mut status = decide::decide(&given);
        if status.reason.is_on() && files.add_account_homes(app.name) {
            (given.opt_out_file, given.survey_file) = (files.opt_out(), files.survey());
            status = decide::decide(&given);
        }
        let is_on_by_default = status.reason == Reason::Default
            && self.user_choice != Some(true)
            && variables.get(ENDPOINT).is_none();
        let details = Details {
            is_on_by_default,
            needs_notice: is_on_by_default && given.earlier_yes != EarlierYes::Holds,
            files,
            endpoint,
            memory,
        };
        Consent {
            status,
            variables,
            folder,
            details: Some(details),
        }
    }

    /// The user's endpoint comes before the host's sink, and the sink before the declared endpoint.
    /// A user who mistypes an endpoint has not agreed to the other two.
    fn endpoint(
        &self,
        app: &Declaration,
        variables: &Variables,
    ) -> Result<Option<Endpoint>, Reason> {
        let (url, variable) = match (variables.get(ENDPOINT), app.endpoint) {
            (Some(url), _) => (url.to_str(), Some(ENDPOINT)),
            (None, _) if self.sink.is_some() => return Ok(None),
            (None, Some(url)) => (Some(url), None),
            (None, None) => return Err(Reason::NoDestination),
        };
        match url.and_then(Endpoint::parse) {
            None => Err(Reason::InvalidEndpoint(
                variable.map(|name| variables.name(name)),
            )),
            Some(Err(NoRoute::UnusableProxy)) => Err(Reason::UnusableProxy),
            Some(Err(NoRoute::NoTlsProvider)) => Err(Reason::NoTlsProvider),
            Some(Ok(Endpoint::Http(_))) if self.http.invalid => Err(Reason::InvalidHttpOption),
            Some(Ok(endpoint)) => Ok(Some(endpoint)),
        }
    }
}

impl Consent {
    /// An opt-out deletes what earlier runs have left to be sent, and so does picking the survey.
    pub(super) fn apply_opt_out(&self) -> Arc<OptOut> {
        let folder = self.folder.clone().map(|folder| folder as Arc<dyn Store>);
        let status = &self.status;
        let opt_out = OptOut::new(folder.clone(), status.is_on());
        let is_opt_out = status.reason.is_opt_out();
        if is_opt_out && !status.inspecting {
            opt_out.set(status.reason.clone());
        } else if let Some(folder) =
            folder.filter(|_| is_opt_out || status.level == Level::SurveyByChoice)
        {
            forget_waiting(&*folder, !is_opt_out);
        }
        Arc::new(opt_out)
    }

    /// The folder as an outbox for the destination, whether or not it can be used.
    pub(super) fn outbox(&self) -> Option<Outbox> {
        let memory = &self.details.as_ref()?.memory;
        Some(memory.in_folder(self.folder.clone()?))
    }
}

/// Whether the folder can be used, as far as can be told without writing.
pub(super) fn is_usable(folder: Option<&Folder>, outbox: Option<&Outbox>) -> bool {
    let is_foreign = |error: std::io::Error| error.kind() == std::io::ErrorKind::Unsupported;
    folder.is_some_and(Folder::may_be_usable)
        && outbox.is_some_and(|outbox| !outbox.state().is_err_and(is_foreign))
}

fn earlier_yes(folder: &Outbox) -> EarlierYes {
    match folder.accepted() {
        None => EarlierYes::None,
        Some(digest) if folder.widenings(&digest, false).is_empty() => EarlierYes::Holds,
        Some(_) => EarlierYes::Lapsed,
    }
}
