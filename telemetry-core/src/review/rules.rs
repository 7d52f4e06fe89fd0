//! The faults of a declaration that the compiler cannot see.

use std::collections::BTreeSet;
use std::net::IpAddr;

use semver::Version;

use super::sizes;
use crate::app::Declaration;
use crate::table::Table;
use telemetry_format::manifest::Manifest;
use telemetry_format::survey::MAX_QUESTIONS;
use telemetry_format::version;

pub(super) fn faults(app: &Declaration, manifest: &Manifest) -> Vec<String> {
    let mut faults = Vec::new();
    plain_name(app, &mut faults);
    usable_version(app, &mut faults);
    names_its_manifest(app, &mut faults);
    safe_endpoint(app, &mut faults);
    distinct_keys(Table::of(app.config), &mut faults);
    usable_summaries(Table::of(app.config), &mut faults);
    usable_questions(app, &mut faults);
    usable_uploader(app, &mut faults);
    for event in Table::of_events(app.events) {
        distinct_keys(&event.table, &mut faults);
        no_summaries(&event.table, &mut faults);
    }
    old_keys_are_gone(manifest, &mut faults);
    distinct_events(manifest, &mut faults);
    no_known_mistakes(app, &mut faults);
    identifying_numbers_have_a_purpose(manifest, &mut faults);
    sizes::faults(app, manifest, &mut faults);
    nothing_expired(app, manifest, &mut faults);
    faults
}

/// The app's name must suit a folder, since users put their opt-out file there.
fn plain_name(app: &Declaration, faults: &mut Vec<String>) {
    if app.name.trim_matches(['.', ' ']).is_empty() || app.name.contains(['/', '\\', '\0']) {
        let name = app.name;
        faults.push(format!(
            "the app's name {name:?} cannot name a folder for the opt-out file; \
             use one like \"acme-engine\""
        ));
    }
}

/// The reporter would stay off.
fn usable_version(app: &Declaration, faults: &mut Vec<String>) {
    if version::public(app.version).is_none() {
        let version = app.version;
        faults.push(format!(
            "the app's version {version:?} does not start with three numbers; \
             use one like \"1.4.0\""
        ));
    }
}

/// The reporter would stay off.
fn names_its_manifest(app: &Declaration, faults: &mut Vec<String>) {
    if app.reviewed.is_none_or(<[_]>::is_empty) {
        let fault = "the app names no reviewed manifest, so it would send nothing; create an empty \
                     `manifest.json` in the review's folder, and add it to the app, as in \
                     `.reviewed(&[include_str!(\"../telemetry/manifest.json\")])`";
        faults.push(fault.to_owned());
    }
}

fn safe_endpoint(app: &Declaration, faults: &mut Vec<String>) {
    let Some(url) = app.endpoint else { return };
    let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
    match (&*scheme.to_ascii_lowercase(), rest.is_empty()) {
        ("http", false) if !is_on_loopback(rest) => faults.push(format!(
            "anyone on the network could read the reports to {url:?}; use an https:// endpoint"
        )),
        ("https" | "http" | "file", false) => {}
        _ => faults.push(format!(
            "the endpoint {url:?} is no https://, http:// or file:// URL; \
             use one like \"https://usage.example.com/v1/reports\""
        )),
    }
}

/// Takes a URL without its scheme.
fn is_on_loopback(url: &str) -> bool {
    let authority = url.split(['/', '?', '#']).next().unwrap_or_default();
    let place = authority.rsplit('@').next().unwrap_or_default();
    let host = match place.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => place.split(':').next(),
    };
    host.is_some_and(|host| {
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

/// What compiles, but cannot be what its author meant.
fn no_known_mistakes(app: &Declaration, faults: &mut Vec<String>) {
    let events = Table::of_events(app.events).iter();
    let tables = events
        .map(|event| &event.table)
        .chain([Table::of(app.config)]);
    // A type may be used in several places.
    faults.extend(BTreeSet::from_iter(
        tables.flat_map(|table| table.mistakes.clone()),
    ));
}

/// The same rule as the flag `identifying_name` of `telemetry show`.
fn identifying_numbers_have_a_purpose(manifest: &Manifest, faults: &mut Vec<String>) {
    for (table, fields) in manifest.tables() {
        for field in fields.iter().filter(|field| field.purpose.is_none()) {
            if let Some(word) = field.identifying_word() {
                faults.push(format!(
                    "{table} key `{}` is a number named \"{word}\", which tends to identify its \
                     user; report less with `changed = DEFAULT`, `presence` or `bucket = [..]`, \
                     or say why you need the number with `purpose = \"..\"`",
                    field.key
                ));
            }
        }
    }
}

/// With two equal keys, every capture fails.
fn distinct_keys(table: &Table, faults: &mut Vec<String>) {
    for slots in &table.collisions {
        let [one, other] = slots.map(|slot| &table.keys[slot]);
        faults.push(format!(
            "`{}` and `{}` both have the key `{}`; give one `#[telemetry(rename = \"..\")]`",
            one.origin.concat(),
            other.origin.concat(),
            one.name
        ));
    }
}

/// A summary that is not one scalar would be left out of every report.
fn usable_summaries(table: &Table, faults: &mut Vec<String>) {
    let usable = table.summaries();
    for (slot, key) in table.keys.iter().enumerate() {
        if let Some(name) = key.summary.filter(|name| !usable.contains(&(name, slot))) {
            let cause = match key.kind.layers.is_empty() {
                true => "another key has the same summary; rename or remove one",
                false => "the key is inside a sequence; remove the summary",
            };
            faults.push(format!(
                "`{}` cannot have the summary `{name}`: {cause}",
                key.name
            ));
        }
    }
}

/// The survey would leave these out, or not be sent at all.
fn usable_questions(app: &Declaration, faults: &mut Vec<String>) {
    let keys = Vec::from_iter(Table::of(app.config).sorted_keys().filter(|key| key.survey));
    let of_events = Table::of_events(app.events)
        .iter()
        .flat_map(|event| &event.table.keys);
    let of_events = of_events
        .filter(|key| key.survey)
        .map(|key| (key, "it is part of an event; remove `survey`"));
    for (key, cause) in keys
        .iter()
        .filter_map(|key| Some((*key, key.answers().err()?)))
        .chain(of_events)
    {
        faults.push(format!(
            "`{}` cannot be a question of the survey: {cause}",
            key.origin.concat()
        ));
    }
    faults.extend(match keys.len() {
        0 if app.survey_by_default => Some("the survey is the default, and has no question; mark a field `#[telemetry(survey)]`".to_owned()),
        1.. if !app.remembers => Some("the survey needs a folder; remove `.without_state()`".to_owned()),
        count if count > MAX_QUESTIONS => Some(format!("the survey has {count} questions, and may have {MAX_QUESTIONS}; each one makes the others less exact")),
        _ => None,
    });
}

/// With wrong arguments, no daily report would arrive, or messages would name a missing command.
fn usable_uploader(app: &Declaration, faults: &mut Vec<String>) {
    let Some(arguments) = app.daily.map(|arguments| arguments.join(" ")) else {
        return;
    };
    if !app.remembers {
        faults.push(
            "a daily app adds its runs up in a folder; remove `.without_state()` or `.daily(..)`"
                .to_owned(),
        );
    }
    if let Some(words) = app
        .subcommand
        .filter(|words| arguments != format!("{words} upload"))
    {
        faults.push(format!(
            "the subcommand is `{words}`, and the uploader is started with `{arguments}`; give \
             `.daily(..)` the subcommand and then \"upload\", and remove `.subcommand(..)`"
        ));
    }
}

/// A report's `features` come from its config alone.
fn no_summaries(event: &Table, faults: &mut Vec<String>) {
    for key in event.keys.iter().filter(|key| key.summary.is_some()) {
        faults.push(format!(
            "`{}` is part of an event, and cannot have a summary; remove it",
            key.origin.concat()
        ));
    }
}

/// `telemetry report` would join the series of two keys that both still exist.
fn old_keys_are_gone(manifest: &Manifest, faults: &mut Vec<String>) {
    for (table, fields) in manifest.tables() {
        let mut taken: BTreeSet<&String> = fields.iter().map(|field| &field.key).collect();
        for field in fields {
            if let Some(was) = field.was.as_ref().filter(|was| !taken.insert(was)) {
                faults.push(format!(
                    "{table} key `{}` says that it was `{was}`, a key that still exists or that \
                     another key was; remove `was`",
                    field.key
                ));
            }
        }
    }
}

/// A report tells events apart by name alone.
fn distinct_events(manifest: &Manifest, faults: &mut Vec<String>) {
    for same in manifest.events.chunk_by(|one, next| one.name == next.name) {
        if let [event, _, ..] = same {
            faults.push(format!("two events are named `{}`; rename one", event.name));
        }
    }
}

/// An expiry forces the question whether a key is still needed.
fn nothing_expired(app: &Declaration, manifest: &Manifest, faults: &mut Vec<String>) {
    let public = version::public(app.version);
    let Some(version) = public.and_then(|version| Version::parse(&version).ok()) else {
        return;
    };
    let is_reached = |expires: &&String| {
        Version::parse(expires).is_ok_and(|expires| version.cmp_precedence(&expires).is_ge())
    };
    let tables = manifest.tables();
    let keys = tables.iter().flat_map(|(table, fields)| {
        fields
            .iter()
            .map(move |field| (format!("{table} key `{}`", field.key), field.notes()))
    });
    let events = manifest
        .events
        .iter()
        .map(|event| (format!("event `{}`", event.name), event.notes()));
    for (name, notes) in events.chain(keys) {
        if let Some(expires) = notes.expires.filter(is_reached) {
            let owner = notes
                .owner
                .map(|owner| format!(" (owner: {owner})"))
                .unwrap_or_default();
            faults.push(format!(
                "{name}{owner} expired in version {expires}, and this is {version}; \
                 stop reporting it, or set a later `expires`"
            ));
        }
    }
}
