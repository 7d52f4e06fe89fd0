//! What the `telemetry` command says of reporting. None of it changes what is sent.

use std::fmt::Write as _;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use telemetry_format::manifest::{Manifest, page};
use telemetry_format::survey::IN_WORDS;
use telemetry_format::text;

use super::consent::{Consent, Options};
use crate::app::Declaration;
use crate::decide::{Level, Reason, Status};
use crate::machine::{DAY_S, ThisMachine};
use crate::manifest;
use crate::outbox::{Entry, Folder, Outbox};
use crate::run::Gate;

/// Whether the host has called `run_if_asked`.
pub(super) static HAS_COMMAND: AtomicBool = AtomicBool::new(false);

/// What comes before `disable`, if the host surely has that command.
pub(super) fn known_subcommand(app: &Declaration) -> Option<String> {
    match HAS_COMMAND.load(Ordering::Relaxed) {
        true => Some(app.subcommand_or_usual()),
        false => app.declared_subcommand(),
    }
}

/// How the user types one of the commands.
pub(super) fn command(app: &Declaration, word: &str) -> String {
    format!("`{} {} {word}`", app.name, app.subcommand_or_usual())
}

pub(super) fn how_to_get_full_reports(app: &Declaration) -> String {
    format!(
        "To say yes to full reports, run {}.\n",
        command(app, "full")
    )
}

/// The folder, for what does not depend on the destination.
pub(super) fn folder_of(app: &Declaration, options: &Options) -> Option<Outbox> {
    let memory = Outbox::in_memory(app, "", Arc::new(ThisMachine::new()));
    Some(memory.in_folder(options.folder(app)?))
}

pub(super) fn status(app: &Declaration, options: &mut Options) -> String {
    let mut consent = options.resolve_consent(app);
    consent.apply_opt_out();
    let (manifest, prefix) = (manifest::of(app), consent.variables.prefix.clone());
    let (gate, is_on) = (options.gate(app, &consent), consent.status.is_on());
    let folder = consent.outbox().or_else(|| folder_of(app, options));
    // A terminal is told even if a log has been, so only the lack of any notice stops the counting.
    let due_notice = |folder: &Outbox| folder.due_notice(false, consent.status.is_survey());
    let is_untold = !matches!(gate, Gate::Open) && folder.as_ref().and_then(due_notice).is_some();
    if gate.blocks_counting() {
        consent.status.reason = Reason::NoticeNotShown;
    }
    let mut out = format!("Usage reporting is {}.\n", consent.status);
    if is_untold {
        let _ = writeln!(
            out,
            "Nothing is counted until the notice has been shown, as it is at a run in a terminal. {prefix}_TELEMETRY=on needs no notice."
        );
    }
    if is_on {
        out += &destination(app, &consent, &manifest);
    }
    let status = &consent.status;
    if manifest.survey.is_some() && is_on {
        out += &match status.is_survey() {
            true => survey(&manifest, folder.as_ref()),
            false => format!(
                "To send just one answer every few months, run {}.\n",
                command(app, "survey")
            ),
        };
    }
    if app.remembers {
        out += &describe_folder(app, status, consent.folder.as_deref().zip(folder.as_ref()));
    }
    if status.reason == Reason::NotOptedIn && app.remembers {
        let _ = writeln!(out, "To opt in, run {}.", command(app, "enable"));
    } else if status.reason == Reason::OptInLapsed {
        let _ = writeln!(out, "To say yes again, run {}.", command(app, "enable"));
    } else if is_on && status.is_survey() && !matches!(status.reason, Reason::Requested(_)) {
        out += &how_to_get_full_reports(app);
    }
    // The variable cannot be both `survey` and `inspect`.
    let is_by_variable = status.is_survey() && matches!(status.reason, Reason::Requested(_));
    let first = is_by_variable.then(|| format!("run {} and then ", command(app, "survey")));
    let _ = writeln!(
        out,
        "To see each report without sending it, {}set {prefix}_TELEMETRY=inspect.\n\
         To allow no more than this build collects, set {prefix}_TELEMETRY_ACCEPT={}",
        first.unwrap_or_default(),
        manifest.digest
    );
    out += &retention_and_contact(app);
    out.extend(app.docs_url.map(|url| format!("Read more at {url}\n")));
    out
}

/// A line for the retention and a line for the contact, if the app declares them.
pub(super) fn retention_and_contact(app: &Declaration) -> String {
    let kept = (app.retention).map(|time| format!("The maintainers keep reports for {time}.\n"));
    let contact = app.contact.map(|whom| format!("Questions go to {whom}\n"));
    kept.into_iter().chain(contact).collect()
}

/// Where reports go.
pub(super) fn endpoint(consent: &Consent) -> String {
    let details = consent.details.as_ref();
    let endpoint = details.and_then(|details| details.endpoint.as_ref());
    endpoint.map_or(
        "this program's own destination".to_owned(),
        ToString::to_string,
    )
}

fn destination(app: &Declaration, consent: &Consent, manifest: &Manifest) -> String {
    let place = endpoint(consent);
    let heartbeat = consent.variables.heartbeat(app);
    let what = match consent.status.is_survey() {
        true => format!("Answers go to {place}."),
        false => {
            let when = page::schedule(manifest, heartbeat.first_s, heartbeat.slowest_s);
            format!("Reports go to {place}. This program {when}.")
        }
    };
    let hint = app.opt_out_hint.map(|hint| format!("use {hint}, "));
    format!(
        "{what}\nTo turn it off, {}run {} or set DO_NOT_TRACK=1.\n",
        hint.unwrap_or_default(),
        command(app, "disable")
    )
}

/// Where the folder is, what waits in it, and what is new in this release.
fn describe_folder(
    app: &Declaration,
    status: &Status,
    folder: Option<(&Folder, &Outbox)>,
) -> String {
    let variable = Manifest::variable_prefix(app.name) + "_TELEMETRY_STATE";
    let Some((folder, outbox)) = folder else {
        return format!(
            "There is no place for a folder, so nothing is kept. {variable} can name one.\n"
        );
    };
    let place = folder.path.display();
    let state = match outbox.state() {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            return format!(
                "{place} is from a later release or another program, and is not used.\n"
            );
        }
        _ if !folder.may_be_usable() => {
            return format!(
                "{place} is not yours to write to, so nothing is kept. {variable} can name another place.\n"
            );
        }
        Ok(Some(state)) => state,
        Ok(None) => return format!("Nothing is kept in {place} so far.\n"),
        Err(error) => return format!("{place} cannot be read: {error}.\n"),
    };
    let entries = outbox.entries().unwrap_or_default();
    let reports = entries.iter().filter(|entry| entry.is_sealed()).count();
    let day = |entry: &Entry| entry.is_unsealed().then_some(entry.time / DAY_S);
    let mut days = Vec::from_iter(entries.iter().filter_map(day));
    days.dedup();
    let mut out = format!(
        "The folder {place} has {reports} report(s) waiting to be sent, and the runs of {} day(s). {} prints the last that were sent.\n",
        days.len(),
        command(app, "log"),
    );
    if let Some(until) = outbox.paused_until(&entries) {
        let hours = (until - outbox.machine.now().min(until)).div_ceil(3600);
        out += &format!("The server wants no report for the next {hours} hour(s).\n");
    }
    let is_survey = status.level == Level::SurveyByChoice;
    let news = state
        .accepted
        .map(|digest| outbox.widenings(&digest, is_survey));
    for line in news.unwrap_or_else(|| outbox.news(is_survey)) {
        let _ = writeln!(out, "New in this release: {line}");
    }
    out
}

/// What the survey sends, and when.
fn survey(manifest: &Manifest, folder: Option<&Outbox>) -> String {
    let keys = Vec::from_iter(manifest.questions().iter().map(|question| &*question.key));
    let due = folder.and_then(|folder| {
        let state = folder.state().ok()??;
        Some(state.answer_due().saturating_sub(folder.machine.now()))
    });
    format!(
        "The survey sends {IN_WORDS}\nThat setting is picked at random from: {}. The next answer is due in {} day(s).\n",
        text::line(&keys.join(", ")),
        due.unwrap_or(7 * DAY_S).div_ceil(DAY_S),
    )
}

/// What `inspect` prints before the reports.
pub(super) fn inspection(
    app: &Declaration,
    status: &Status,
    folder: Option<&Outbox>,
    manifest: &Manifest,
) -> String {
    let mut out = format!("{} telemetry: {status}", app.name);
    if status.is_survey() && manifest.survey.is_some() {
        let sample = "This is a sample. All processes together send only one when it is due:";
        let _ = write!(out, "\n{}{sample}", survey(manifest, folder));
    }
    out
}

pub(super) fn fields(app: &Declaration) -> String {
    let manifest = manifest::of(app);
    let mut out = String::new();
    for (table, fields) in manifest.tables() {
        let _ = writeln!(out, "{}", text::line(&table));
        for field in fields {
            let kind = field.kind_and_values();
            let _ = writeln!(out, "  {}  {}", text::line(&field.key), text::line(&kind));
            let description = text::line(&field.description_with_notes());
            out.extend((!description.is_empty()).then(|| format!("      {description}\n")));
        }
        out.push('\n');
    }
    let lists = [("role", &manifest.roles), ("entry", &manifest.entries)];
    for (name, values) in lists.iter().filter(|(_, values)| !values.is_empty()) {
        let _ = writeln!(out, "{name}: {}", text::line(&values.join(", ")));
    }
    for field in manifest.additions() {
        let description = text::line(&field.description_with_values());
        let _ = writeln!(out, "{}: {description}", field.key);
    }
    let when = match app.daily {
        Some(_) => "a random id, its day",
        None => "random ids for this run, the time to the minute, the uptime",
    };
    out + &format!(
        "Each report also has the program's name and version, {when}, and digests and counts of the keys above.\n"
    )
}
