//! The figures of `telemetry report`, as queries.

use telemetry_format::check::Checker;
use telemetry_format::report::ReportKey;

use super::literal::{literal, strings};
use super::views::having;
use crate::fleet::questions::{self, Z};
use crate::fleet::renames::Renames;
use crate::fleet::report::{PERCENTS, TALLY_PERCENTS, Unit};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Split {
    Version,
    Day,
    Week,
}

const HISTOGRAMS: &str = "
                UNION ALL
                SELECT 'events', key, if(is_snapshot, unit_peers, peers), times * if(is_snapshot, length(units), 1),
                    if(value = 'null', 0, rounded(exp2((number + 0.5) / 4), 3))
                FROM tally_values JOIN members USING session WHERE measure = 'histogram'";

const MOST_RETURNING: &str = "(SELECT max(installs) FROM (
    SELECT count() AS installs FROM reports FINAL WHERE age != 'new' GROUP BY formatDateTime(time, '%G-W%V')))";

pub(super) fn text(checker: &Checker, unit: Unit, min: u64, by: Option<Split>) -> String {
    let needs_installs = unit == Unit::Installs && min > 1;
    let (minimum, peers) = (
        unit.minimum(min),
        match needs_installs {
            true => MOST_RETURNING,
            false => "(SELECT uniqExact(deployment) FROM reports)",
        },
    );
    let members = members(checker, unit, needs_installs, by);
    let members = members.trim_end();
    let units = match unit {
        Unit::Sessions => "",
        _ => ",\n    if(is_by_unit(section, key), amount, NULL) AS units",
    };
    let shares = format!(
        include_str!("shares.sql"),
        min = min,
        minimum = minimum,
        members = members,
        needs_installs = needs_installs,
        buckets = buckets(checker).join(",\n        "),
        // The view adds up what a session counted over all its days.
        is_wanted = match by {
            None => "true",
            Some(Split::Version) => "section != 'events'",
            Some(_) =>
                "section != 'events' AND (section != 'session' OR key IN ('version', 'app', 'role', 'entry', 'stopped'))",
        },
        further = format!("{units}{}", by.map_or("", |_| ", label AS `by`")),
    );
    if let Some(by) = by {
        let further = match by {
            Split::Version => "",
            _ => ", outcomes, phases, panics, ages and `remembered`",
        };
        return format!(
            "-- Left out: events, tallies{further}. `telemetry report --by` has them.\n{shares}"
        );
    }
    let has = |key| having(checker, key).next().is_some();
    let mut out = format!(
        include_str!("queries.sql"),
        min = min,
        minimum = minimum,
        peers = peers,
        members = members,
        shares = shares,
        histograms = if has(ReportKey::tallies) {
            HISTOGRAMS
        } else {
            ""
        },
        percents = PERCENTS,
        tally_percents = TALLY_PERCENTS
    );
    if has(ReportKey::tallies) {
        out += &format!(
            include_str!("sums.sql"),
            min = min,
            minimum = minimum,
            members = members
        );
    }
    if has(ReportKey::first) {
        out += &format!(include_str!("installs.sql"), min = min, peers = peers);
    }
    let questions = Vec::from_iter(questions::of(checker).into_iter().map(
        |((digest, key), asked)| {
            let ((p, q), answers) = (asked.question.chances(), strings(&asked.question.answers));
            let [digest, key, name] = [digest, key, &asked.name].map(literal);
            format!("({digest}, {key}, {name}, {answers}, {p:?}, {q:?})")
        },
    ));
    if !questions.is_empty() {
        let questions = questions.join(",\n        ");
        out += &format!(
            include_str!("survey.sql"),
            min = min,
            z = Z,
            questions = questions
        );
    }
    out
}

/// A unit is a week, an id and an age. Only an install has an age, and a week, which is from 1.
fn members(checker: &Checker, unit: Unit, needs_installs: bool, by: Option<Split>) -> String {
    let (labels, marks_label) = match by {
        None => ("['']", "''"),
        Some(Split::Version) => ("[argMax(version, seq)]", "''"),
        Some(Split::Day) => (
            "groupUniqArray(formatDateTime(time, '%F'))",
            "formatDateTime(time, '%F')",
        ),
        Some(Split::Week) => (
            "groupUniqArray(formatDateTime(time, '%G-W%V'))",
            "formatDateTime(time, '%G-W%V')",
        ),
    };
    let marks = (unit == Unit::Installs).then(|| {
        format!(
            ",
                groupUniqArrayIf((intDiv(toUInt32(time) + 10 * 86400, 7 * 86400), concat(session, toString(seq)),
                    toString(assumeNotNull(age)), {marks_label}), age IS NOT NULL) AS marks"
        )
    });
    let units = match unit {
        Unit::Sessions => "[(0, toString(session), '')]",
        Unit::Deployments => "if(row_number() OVER (PARTITION BY label, its_deployment ORDER BY configured DESC, started, session) = 1,
                [(0, toString(session), '')], [])",
        Unit::Installs | Unit::Setups => "arrayFilter(mark -> mark.4 = '' OR mark.4 = label, marks)",
    };
    let (peers, unit_peers) = match unit {
        _ if needs_installs => (
            "groupUniqArrayArray(arrayMap(unit -> (unit.1, toString(its_deployment)), returning))
                OVER (PARTITION BY label, its_deployment)",
            "arrayMap(unit -> (unit.1, unit.2), returning)",
        ),
        Unit::Deployments => ("deployments", "if(empty(units), [], peers)"),
        _ => ("deployments", "peers"),
    };
    let events = checker
        .manifests
        .iter()
        .flat_map(|rules| &rules.manifest.events);
    format!(
        include_str!("members.sql"),
        snapshots = strings(
            events
                .filter(|event| event.is_snapshot())
                .map(|event| &event.name)
        ),
        units = units,
        peers = peers,
        unit_peers = unit_peers,
        labels = labels,
        marks = marks.unwrap_or_default(),
    )
}

/// For each key with buckets: its section, its name, its manifest, and each bucket's lower edge.
fn buckets(checker: &Checker) -> Vec<String> {
    let (mut rows, renames) = (Vec::new(), Renames::of(checker));
    for rules in &checker.manifests {
        let events = rules.manifest.events.iter().zip(&rules.events);
        let events = events.map(|(event, table)| ("events", &*event.name, table));
        let tables = [
            ("config", &rules.config),
            ("features", &rules.features),
            ("system", &rules.system),
        ];
        let tables = tables.map(|(section, table)| (section, "", table));
        for (section, event, table) in tables.into_iter().chain(events) {
            for key in table
                .keys
                .iter()
                .filter(|key| key.field.reducers().contains(&"bucket"))
            {
                let edges = key.allowed.iter().map(|label| {
                    let from = label.trim_matches(['"', '>', '=']).split("..").next();
                    let from = from
                        .and_then(|from| from.parse().ok())
                        .unwrap_or(f64::NEG_INFINITY);
                    format!("({from:?}, {})", literal(label))
                });
                let name = literal(&match section {
                    "config" => renames.current(event, table, key).to_owned(),
                    "events" => format!("{event}.{}", renames.current(event, table, key)),
                    _ => key.field.key.clone(),
                });
                let (digest, edges) = (
                    literal(&rules.manifest.digest),
                    Vec::from_iter(edges).join(", "),
                );
                rows.push(format!("('{section}', {name}, {digest}, [{edges}])"));
            }
        }
    }
    rows
}
