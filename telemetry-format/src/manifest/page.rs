//! `FIELDS.md`: a manifest, written for the host's users.

use std::collections::BTreeMap;

use super::types::{Consent, Field, Manifest, Question};
use crate::survey::IN_WORDS;
use crate::text::{code, markdown};

const NEVER: &str = "\
## What is never collected

- Any setting that is not listed on this page.
- Text that you typed or that the program read: paths, host names, addresses, keys, prompts and \
outputs. The only words in a report are those on this page, the program's name and version, and \
the name of its config type.
- The keys of a map, environment variables and command lines.
- An id that lasts from one run to the next.";

const ADDRESS: &str =
    "A server that receives a report sees the network address that it came from.\n";

const TALLIES: &str = "\
## Events

Events are reported as counts, without times. A plain event has a count for each combination of \
its fields. A *tally* counts each field on its own, so it does not tell which values came \
together. A *snapshot* is a tally of how things stand, taken for each report.

| Tallied | What is reported |
|---|---|
| (nothing) | how often the field had each value |
| by | the whole tally again for each value of this field |
| sum, max | the total, or the largest, of the exact numbers since the last report |
| histogram | how many numbers fell in each range; the ranges are 19% wide |
";

const READING: &str = "\
`enum` is one of the allowed values; a setting that holds anything else is left out, and only its \
key is named. `u32`, `i64`, `f32` and the like are numbers, `duration` is seconds, and `count` is \
a number of items. `[kind]` is a list of at most 256, with `?` if items can be null. A word in \
parentheses tells how the setting was reduced first:

| Reducer | What is reported |
|---|---|
| allow | the value, only if it is one of those listed |
| bucket | the range that the number falls in |
| changed | whether the setting differs from its default |
| count | how many items it has |
| presence | whether it is set |
| values | the values of a map, without its keys |
| with | a value that the program computes from it |
";

/// The text of `FIELDS.md`.
pub fn page(manifest: &Manifest) -> String {
    let app = markdown(&manifest.app);
    let mut parts = vec![
        format!("# What {app} reports\n"),
        "<!-- Generated from the source. Edit the doc comments there. -->\n".to_owned(),
        overview(manifest),
        never_and_kept(manifest),
        choice(manifest),
    ];
    parts.extend(manifest.survey.as_ref().map(|_| survey(manifest)));
    parts.push("## Settings\n".to_owned());
    for (section, fields) in sections(&manifest.config) {
        let title = section.map_or("General".to_owned(), code);
        parts.push(format!("### {title}\n\n{}", table(fields)));
    }
    if manifest.config.is_empty() {
        parts.push("No setting is reported.\n".to_owned());
    }
    if !manifest.summaries.is_empty() {
        let rows = manifest
            .summaries
            .iter()
            .map(|summary| format!("| {} | {} |\n", code(&summary.name), code(&summary.key)));
        parts.push(format!(
            "## Features\n\nThese settings are repeated under a short name.\n\n\
             | Feature | Setting |\n|---|---|\n{}",
            rows.collect::<String>()
        ));
    }
    if manifest
        .events
        .iter()
        .any(|event| event.counted_as.is_some())
    {
        parts.push(TALLIES.to_owned());
    } else if !manifest.events.is_empty() {
        parts.push(
            "## Events\n\nEqual events are reported as one count, without times.\n".to_owned(),
        );
    }
    for event in &manifest.events {
        let how = event
            .counted_as
            .iter()
            .map(|how| format!(" ({})", markdown(how)));
        parts.push(format!(
            "### {}{}\n",
            code(&event.name),
            how.collect::<String>()
        ));
        let description = event.description_with_notes();
        if !description.is_empty() {
            parts.push(format!("Counted when: {}\n", markdown(&description)));
        }
        if !event.fields.is_empty() {
            parts.push(table(&event.fields));
        }
    }
    parts.push(format!("## The machine\n\n{}", table(&manifest.system)));
    let addition = |field: &Field| {
        format!(
            "| {} | {} |\n",
            code(&field.key),
            markdown(&field.description_with_values())
        )
    };
    parts.push(envelope(manifest) + &manifest.additions().map(addition).collect::<String>());
    parts.push(format!("## Reading the tables\n\n{READING}"));
    parts.join("\n")
}

/// When an app makes reports, in words that follow its name.
pub fn schedule(manifest: &Manifest, heartbeat_s: u64, slowest_s: u64) -> String {
    let [first, slowest] = [heartbeat_s, slowest_s].map(|seconds| match seconds {
        120.. if seconds % 60 == 0 => format!("{} minutes", seconds / 60),
        _ => format!("{seconds} seconds"),
    });
    let while_it_runs = match slowest_s == heartbeat_s {
        true => format!("at most every {first} while it runs"),
        false => format!("after {first} and then less often, down to every {slowest}"),
    };
    let session = format!("makes a report when it starts, {while_it_runs}, and when it stops");
    let added_up = "are added up on your machine, and sent when it runs on a later day";
    match (has_kind(manifest, "start"), has_kind(manifest, "daily")) {
        (true, true) => {
            format!("{session}. Runs of under 10 seconds, except the day's first, {added_up}")
        }
        (true, false) => session,
        (false, _) => format!("counts its runs. They {added_up}, and once on its first day"),
    }
}

fn has_kind(manifest: &Manifest, kind: &str) -> bool {
    let keys = manifest.report_keys();
    let mut kinds = keys
        .iter()
        .filter(|field| field.key == "kind")
        .flat_map(|field| &field.allowed)
        .flatten();
    kinds.any(|own| own == kind)
}

fn overview(manifest: &Manifest) -> String {
    let when = match manifest.consent {
        Consent::OptOut => "Unless you turn it off",
        Consent::Survey => {
            "Unless you say otherwise, it sends nothing but [the survey](#the-survey). Only if you say yes"
        }
        Consent::OptIn => "Only if you turn it on",
    };
    let place = match &manifest.endpoint {
        Some(url) => format!("Reports go to {}.", code(url)),
        None => "It declares no address to send them to.".to_owned(),
    };
    let more = [
        (manifest.retention.as_ref())
            .map(|time| format!(" The maintainers keep reports for {}.", markdown(time))),
        (manifest.contact.as_ref()).map(|whom| format!(" Questions go to {}.", code(whom))),
        (manifest.docs_url.as_ref()).map(|url| format!(" More is at {}.", code(url))),
    ];
    let slowest_s = manifest.slowest_heartbeat_s.unwrap_or(manifest.heartbeat_s);
    let how = schedule(manifest, manifest.heartbeat_s, slowest_s);
    format!(
        "{when}, {} {how}. {place} This page lists all that a report can hold.{}\n",
        markdown(&manifest.app),
        more.into_iter().flatten().collect::<String>(),
    )
}

fn has_addition(manifest: &Manifest, key: &str) -> bool {
    manifest.additions().any(|field| field.key == key)
}

fn never_and_kept(manifest: &Manifest) -> String {
    if !has_addition(manifest, "remembered") {
        return format!("{NEVER} Reporting keeps nothing on your disk.\n\n{ADDRESS}");
    }
    format!(
        "{NEVER}\n\n{ADDRESS}\n\
         ## What is kept on your machine\n\n\
         While reporting is on, it keeps a private folder of under 2 MiB, usually {}. \
         `{}_TELEMETRY_STATE` names another place for it. It holds:\n\n\
         - when it was made, and on which days this install was counted;\n\
         - which of the values on this page it has reported in the last two weeks;\n\
         - what has not been sent yet, for 100 days at most. An opt-out deletes that;\n\
         - the last 20 reports that were sent;\n\
         - your answer, if you were asked;\n\
         - the list of what is collected, as you last saw it, so that you are told when it grows.\n",
        code(&format!("~/.local/state/{}/telemetry", manifest.app)),
        Manifest::variable_prefix(&manifest.app),
    )
}

fn choice(manifest: &Manifest) -> String {
    let prefix = Manifest::variable_prefix(&manifest.app);
    let file = code(&format!("~/.config/{}/do_not_track", manifest.app));
    let hint = manifest
        .opt_out_hint
        .as_ref()
        .map(|hint| format!("use {}, ", code(hint)));
    let disable = |words: &String| {
        format!(
            "run {}, ",
            code(&format!("{} {words} disable", manifest.app))
        )
    };
    let hint: String = manifest
        .subcommand
        .iter()
        .map(disable)
        .chain(hint)
        .collect();
    format!(
        "## Your choice\n\n\
         - To turn reporting off, {hint}set `DO_NOT_TRACK=1` or `{prefix}_TELEMETRY=off`, or create the \
         file {file}.\n\
         - To see each report instead of sending it, set `{prefix}_TELEMETRY=inspect`.\n\
         - To turn it on where it is off by default, as under CI, set `{prefix}_TELEMETRY=on`. \
         An opt-out wins over that.\n"
    )
}

fn survey(manifest: &Manifest) -> String {
    let row = |question: &Question| {
        let percent = question.chances().0 * 100.0;
        format!(
            "| {} | {} | {percent:.0}% |\n",
            code(&question.key),
            codes(&question.answers)
        )
    };
    format!(
        "## The survey\n\n\
         There is a choice between all and nothing: set `{}_TELEMETRY=survey`, or run this \
         program's {}. It then sends {IN_WORDS}\n\n\
         Beside the question and its answer go only the program's name, the day, a digest of this \
         table, and a random id that is used once. No answer is sent in the first week.\n\n\
         | Question | Answers | Chance that the true one is sent |\n|---|---|---|\n{}",
        Manifest::variable_prefix(&manifest.app),
        code(&format!(
            "{} survey",
            manifest.subcommand.as_deref().unwrap_or("telemetry")
        )),
        manifest.questions().iter().map(row).collect::<String>(),
    )
}

fn envelope(manifest: &Manifest) -> String {
    let one_of = |names: &[String]| match names {
        [] => "always null".to_owned(),
        _ => format!("null, or one of {}", codes(names)),
    };
    let of_session = has_kind(manifest, "start").then_some(
        "| `kind`, `seq` | `start`, `heartbeat` or `stop`, and the report's number within the run |\n\
         | `session` | a random id, new for each run of each process |\n\
         | `deployment` | a random id shared by the processes that were launched together |\n\
         | `time`, `uptime_s` | the time, rounded down to the minute, and the seconds since the start |\n",
    );
    let of_day = has_kind(manifest, "daily").then_some(
        "| `kind`, `session`, `deployment`, `time` | for runs that are added up: `daily`, one random id that is new for each report, and the day. `seq` and `uptime_s` are 0 |\n",
    );
    let own: String = of_session.into_iter().chain(of_day).collect();
    let (roles, entries) = (one_of(&manifest.roles), one_of(&manifest.entries));
    format!(
        "## About the report itself\n\n\
         | Key | Value |\n|---|---|\n\
         | `app`, `version` | the program's name and version |\n\
         | `report_version`, `manifest_digest` | which format and which list of keys the report follows |\n\
         {own}\
         | `role` | the process's part in its deployment: {roles} |\n\
         | `entry` | how the program was started: {entries} |\n\
         | `events_dropped` | how many events were lost |\n\
         | `meta` | beside the settings: their digests and counts, the name of their type ({}), and the keys that were left out |\n",
        code(&manifest.args_class),
    )
}

/// Groups keys by their first name. One that has nothing under it is in no section.
fn sections(fields: &[Field]) -> BTreeMap<Option<&str>, Vec<&Field>> {
    fn head(field: &Field) -> Option<&str> {
        field.key.split_once(['.', '[']).map(|(head, _)| head)
    }
    let mut sections: BTreeMap<_, _> = fields
        .iter()
        .filter_map(head)
        .map(|head| (Some(head), Vec::new()))
        .collect();
    for field in fields {
        let own = Some(&*field.key).filter(|key| sections.contains_key(&Some(key)));
        sections.entry(head(field).or(own)).or_default().push(field);
    }
    sections
}

/// A Markdown table of keys.
pub fn table<'a>(fields: impl IntoIterator<Item = &'a Field>) -> String {
    let row = |field: &Field| {
        format!(
            "| {} | {} | {} | {} |\n",
            code(&field.key),
            markdown(&field.kind_in_words()),
            codes(field.allowed.as_deref().unwrap_or_default()),
            markdown(&field.description_with_notes()),
        )
    };
    let rows: String = fields.into_iter().map(row).collect();
    format!("| Key | Kind | Allowed values | Description |\n|---|---|---|---|\n{rows}")
}

fn codes(values: &[String]) -> String {
    values
        .iter()
        .map(|value| code(value))
        .collect::<Vec<_>>()
        .join(", ")
}
