//! The views that the queries read.

use telemetry_format::check::{Checker, Key, Rules};
use telemetry_format::report::{EXCLUDED, PRESENT, ReportKey};

use super::columns::SqlColumn;
use super::literal::{leaves, literal, places, respelled, strings, unquoted};
use super::tables;
use crate::fleet::renames::Renames;
use crate::fleet::report::Outline;

pub(super) fn create(
    columns: &[SqlColumn],
    checker: &Checker,
    outline: &Outline,
    cluster: Option<&str>,
) -> String {
    let renames = Renames::of(checker);
    let digests = |is_wanted: &dyn Fn(&Rules) -> bool| {
        let manifests = checker.manifests.iter().filter(|rules| is_wanted(rules));
        strings(manifests.map(|rules| &rules.manifest.digest))
    };
    // Features follow from the config.
    let columns = columns.iter().filter(|column| column.section != "features");
    let columns = columns.map(|column| {
        let (section, name, key) = (column.section, &column.name, literal(&column.key.field.key));
        format!("('{name}', '{section}', {key}, {})", column.json())
    });
    let (renamed, lists) = (
        renamed(checker, &renames),
        places(outline, |key| key.is_list),
    );
    let own = format!(
        include_str!("own_values.sql"),
        renamed = renamed,
        columns = Vec::from_iter(columns).join(",\n            "),
        respelled = respelled("one.4"),
        excluded = EXCLUDED,
        with_phases = digests(&|rules| rules.manifest.has_key(ReportKey::phase.key())),
    );
    let marks = format!(
        include_str!("marked_values.sql"),
        renamed = renamed,
        lists = lists,
        snapshots = snapshots(checker),
        excluded = EXCLUDED,
        present = PRESENT,
    );
    format!(
        include_str!("views.sql"),
        on = tables::on(cluster),
        fresh = tables::fresh(cluster),
        of_version_3 = digests(&|rules| rules.manifest.manifest_version >= 3),
        snapshots = snapshots(checker),
        buckets = buckets(checker, &renames, outline).join(",\n            "),
        summaries = summaries(checker, &renames).join(",\n            "),
        unquoted = unquoted("raw"),
        items = leaves("shown"),
        lists = lists,
        has_marks = outline.has_marks,
        own = own.trim_end(),
        tallies = tallies(checker, &renames, outline.has_marks).trim_end(),
        marks = marks.trim_end(),
    )
}

/// Each snapshot's name, behind the digest of its manifest.
fn snapshots(checker: &Checker) -> String {
    strings(checker.manifests.iter().flat_map(|rules| {
        let events = rules
            .manifest
            .events
            .iter()
            .filter(|event| event.is_snapshot());
        events.map(|event| format!("{}{}", rules.manifest.digest, event.name))
    }))
}

/// Each key of the config and of the events: its section, its name in reports, and its name today.
fn keys<'a>(
    rules: &'a Rules,
    renames: &'a Renames,
) -> impl Iterator<Item = (&'static str, String, String, &'a Key)> {
    let events = rules.manifest.events.iter().zip(&rules.events);
    let events = events.map(|(event, table)| ("events", &*event.name, table));
    events
        .chain([("config", "", &rules.config)])
        .flat_map(move |(section, event, table)| {
            let dot = if event.is_empty() { "" } else { "." };
            table.keys.iter().map(move |key| {
                let current = renames.current(event, table, key);
                (
                    section,
                    format!("{event}{dot}{}", key.field.key),
                    format!("{event}{dot}{current}"),
                    key,
                )
            })
        })
}

/// An expression for today's name of the key `b` in the section `a`.
fn renamed(checker: &Checker, renames: &Renames) -> String {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for rules in &checker.manifests {
        for (section, own, current, _) in
            keys(rules, renames).filter(|(_, own, current, _)| own != current)
        {
            old.push(format!("{}{section}/{own}", rules.manifest.digest));
            new.push(current);
        }
    }
    match old.is_empty() {
        true => "toString(b)".to_owned(),
        false => format!(
            "transform(concat(manifest_digest, a, '/', b), {}, {}, toString(b))",
            strings(old),
            strings(new)
        ),
    }
}

/// For each feature: its key in the config, its manifest, and its name.
fn summaries(checker: &Checker, renames: &Renames) -> Vec<String> {
    let mut rows = Vec::new();
    for rules in &checker.manifests {
        for (_, own, current, _) in
            keys(rules, renames).filter(|(section, ..)| *section == "config")
        {
            for summary in rules
                .manifest
                .summaries
                .iter()
                .filter(|summary| summary.key == own)
            {
                let row = [
                    &format!("config/{current}"),
                    &rules.manifest.digest,
                    &summary.name,
                ];
                rows.push(format!("({})", row.map(|text| literal(text)).join(", ")));
            }
        }
    }
    rows
}

/// For each key that is a number in one release and has buckets in another: its place, that
/// manifest, and each bucket's lower edge.
fn buckets(checker: &Checker, renames: &Renames, outline: &Outline) -> Vec<String> {
    let mut rows = Vec::new();
    for rules in &checker.manifests {
        for (section, _, name, key) in keys(rules, renames) {
            let place = format!("{section}/{name}");
            let has_numbers = outline
                .keys
                .iter()
                .any(|key| key.place == place && key.has_numbers);
            if has_numbers && key.field.reducers().contains(&"bucket") {
                let edges = key.allowed.iter().map(|label| {
                    let from = label.trim_matches(['"', '>', '=']).split("..").next();
                    let from = from
                        .and_then(|from| from.parse().ok())
                        .unwrap_or(f64::NEG_INFINITY);
                    format!("({from:?}, {})", literal(label))
                });
                let (place, digest) = (literal(&place), literal(&rules.manifest.digest));
                rows.push(format!(
                    "({place}, {digest}, [{}])",
                    Vec::from_iter(edges).join(", ")
                ));
            }
        }
    }
    rows
}

fn tallies(checker: &Checker, renames: &Renames, has_marks: bool) -> String {
    let mut grouped = Vec::new();
    let (mut places, mut keys, mut measures) = (Vec::new(), Vec::new(), Vec::new());
    for rules in &checker.manifests {
        let events = rules.manifest.events.iter().zip(&rules.events);
        for (event, table) in events.filter(|(event, _)| event.counted_as.is_some()) {
            let place = format!("{}{}", rules.manifest.digest, event.name);
            grouped.extend(event.by().next().map(|_| place.clone()));
            for key in &table.keys {
                let tallied = key.field.tallied.iter().map(String::as_str);
                for measure in tallied.chain(key.field.tallied.is_empty().then_some("values")) {
                    let suffix = if matches!(measure, "sum" | "max") {
                        format!(".{measure}")
                    } else {
                        String::new()
                    };
                    places.push(format!("{place}/{}{suffix}", key.field.key));
                    keys.push(format!(
                        "{}{suffix}",
                        renames.current(&event.name, table, key)
                    ));
                    measures.push(measure);
                }
            }
        }
    }
    format!(
        include_str!("tally_values.sql"),
        has_marks = has_marks,
        snapshots = snapshots(checker),
        grouped = strings(grouped),
        // `transform` takes no empty arrays, and a tally may have no fields.
        places = strings(places.iter().map(String::as_str).chain([""])),
        keys = strings(keys.iter().map(String::as_str).chain([""])),
        measures = strings(measures.into_iter().chain([""])),
    )
}
