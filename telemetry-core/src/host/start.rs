//! Puts the stages together for one run.

use std::ffi::OsString;
use std::sync::Arc;

use telemetry_format::version;

use super::consent::{Consent, Details, Options, is_usable};
use super::describe;
use crate::app::Declaration;
use crate::count::{Setup, Usage};
use crate::decide::variables::{ACCEPT, ENDPOINT, MODE, STATE, UPLOADER};
use crate::decide::{Status, Variables};
use crate::defaults::Defaults;
use crate::http::parse_url;
use crate::outbox::Outbox;
use crate::run::{Driver, Gate, Keeper, OptOutWatch, Run, RunPlan, Shared, Stderr, Uploader};
use crate::send::{Courier, Endpoint};

impl Options {
    /// Whether the notice is due, and where it would go.
    pub(super) fn gate(&mut self, app: &Declaration, consent: &Consent) -> Gate {
        let is_due = |details: &&Details| details.needs_notice && consent.status.is_on();
        let Some(details) = consent.details.as_ref().filter(is_due) else {
            return Gate::Open;
        };
        let command = describe::known_subcommand(app);
        let outbox = consent.outbox().unwrap_or_else(|| details.memory.clone());
        let is_survey = consent.status.is_survey();
        Gate::of(app, is_survey, &outbox, self.notice.take(), command)
    }

    /// A plan for full reports that leave at once, which the caller adjusts.
    pub(super) fn plan(&mut self, app: &Declaration) -> RunPlan {
        RunPlan {
            app: *app,
            is_survey: false,
            is_local: false,
            is_inspecting: false,
            heeds_notice: false,
            awaits_config: false,
            heartbeat: app.heartbeat,
            defaults: app.defaults.and_then(Defaults::record),
            before_report: self.before_report.take(),
        }
    }

    /// `None` if the system gives no random numbers.
    pub(super) fn run(
        &self,
        plan: RunPlan,
        memory: Outbox,
        folder: Option<Outbox>,
        shared: &Arc<Shared>,
    ) -> Option<Run> {
        let usage = Usage {
            session: memory.machine.random_id()?,
            deployment: self
                .deployment
                .clone()
                .or_else(|| memory.machine.random_id())?,
            setup: Setup {
                version: version::public(plan.app.version)
                    .unwrap_or_else(|| "0.0.0-other".to_owned()),
                role: self.role.map(str::to_owned),
                entry: self.entry.map(str::to_owned),
                config: None,
            },
            ..Usage::default()
        };
        let keeper = Keeper::new(usage, memory, folder);
        Some(Run::new(plan, keeper, Arc::clone(shared)))
    }

    /// `None` if there is nowhere to send.
    pub(super) fn courier(
        mut self,
        app: &Declaration,
        status: &Status,
        variables: &Variables,
        endpoint: Option<Endpoint>,
    ) -> Option<Courier> {
        let transport = match endpoint {
            _ if status.inspecting => Box::new(Stderr::current()),
            Some(endpoint) => {
                let declared = app.endpoint.and_then(parse_url).map(|url| url.to_string());
                if declared != Some(endpoint.whole()) {
                    // A header can hold the host's key.
                    self.http.headers.clear();
                }
                endpoint.transport(self.http)
            }
            None => self.sink?,
        };
        let accepted = variables.text(ACCEPT).filter(|_| !status.inspecting);
        Some(Courier {
            only_answers: status.is_survey(),
            accepted: accepted.map(str::to_ascii_lowercase),
            ..Courier::new(transport)
        })
    }

    /// All that the reporter's thread needs. `None` if nothing can be reported.
    pub(super) fn driver(
        mut self,
        app: &Declaration,
        consent: Consent,
        gate: Gate,
        shared: &Arc<Shared>,
    ) -> Option<Driver> {
        let mut folder = consent.outbox();
        let uploader = uploader(app, &consent);
        let (status, variables) = (consent.status, consent.variables);
        let Details {
            files,
            endpoint,
            memory,
            is_on_by_default,
            needs_notice,
        } = consent.details?;
        let stderr = Stderr::current();
        if status.inspecting {
            let heading = describe::inspection(app, &status, folder.as_ref(), &memory.manifest);
            stderr.print_if_room(&heading);
            let has_a_folder =
                is_usable(consent.folder.as_deref(), folder.as_ref()) || app.daily.is_some();
            let outbox = folder.as_ref().unwrap_or(&memory);
            let copy = outbox.copy_for_inspect(status.is_survey());
            folder = copy.ok().filter(|_| has_a_folder);
        }
        let plan = RunPlan {
            is_survey: status.is_survey(),
            is_local: status.inspecting || matches!(endpoint, Some(Endpoint::File(_))),
            is_inspecting: status.inspecting,
            heeds_notice: needs_notice,
            awaits_config: is_on_by_default && !status.inspecting,
            heartbeat: variables.heartbeat(app),
            ..self.plan(app)
        };
        let run = self.run(plan, memory, folder, shared)?;
        // A user who has named the endpoint wants to hear that it fails.
        let named = endpoint
            .as_ref()
            .filter(|_| variables.get(ENDPOINT).is_some());
        let warning = named
            .map(|endpoint| format!("{} cannot send its usage report to {endpoint}", app.name));
        let watch = OptOutWatch {
            shared: Arc::clone(shared),
            files: Some(files).filter(|_| !status.inspecting),
            is_survey: status.is_survey(),
        };
        let notice = match gate {
            Gate::AfterNotice(notice) => Some(notice),
            Gate::Open | Gate::Closed => None,
        };
        let courier = self.courier(app, &status, &variables, endpoint)?;
        let mut driver = Driver::new(run, watch, notice, courier);
        driver.uploader = uploader.filter(|_| !status.inspecting);
        driver.warning = warning.map(|warning| (stderr, warning));
        Some(driver)
    }
}

/// The uploader starts in another directory, so it gets whole paths.
fn uploader(app: &Declaration, consent: &Consent) -> Option<Uploader> {
    let (arguments, place) = (app.daily?, consent.folder.as_ref()?.path.parent()?);
    let level = match consent.status.is_survey() {
        true => "survey",
        false => "on",
    };
    let mut variables: Vec<(_, OsString)> = vec![
        (MODE, level.into()),
        (UPLOADER, "1".into()),
        (STATE, place.into()),
    ];
    if let Some(Endpoint::File(path)) = &consent.details.as_ref()?.endpoint {
        let url = format!("file://{}", path.display()).replace('%', "%25");
        variables.push((ENDPOINT, url.into()));
    }
    let named = |(variable, value)| (consent.variables.name(variable), value);
    Some(Uploader {
        arguments,
        variables: variables.into_iter().map(named).collect(),
    })
}
