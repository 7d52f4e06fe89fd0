//! The figures of `telemetry report --min-count 1`, as queries.

use std::collections::BTreeSet;

use anyhow::Result;
use telemetry_format::check::Checker;
use telemetry_format::report::EXCLUDED;

use super::conditions;
use super::literal::{literal, places, strings};
use super::tables;
use crate::fleet::questions::{self, Z};
use crate::fleet::report::{Basis, Cut, Outline, PERCENTS, TALLY_PERCENTS, Unit};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Split {
    Version,
    Day,
    Week,
}

pub(super) fn text(
    checker: &Checker,
    outline: &Outline,
    unit: Option<Unit>,
    by: Option<Split>,
    cluster: Option<&str>,
) -> Result<String> {
    let (label, period, cut) = match by {
        None => ("''", "''", Cut::Whole),
        Some(Split::Version) => ("argMax(version, seq) OVER whole", "''", Cut::Version),
        Some(Split::Day) => ("toDate32(time)", "toDate32(time)", Cut::Run),
        Some(Split::Week) => ("week", "week", Cut::Whole),
    };
    let cut = cut.max(outline.cut);
    cut.ensure_countable(unit, outline.has_marks)?;
    let (rank, rank_position) = match cut {
        Cut::Version => ("version_rank", 3),
        _ => ("week_rank", 2),
    };
    let events = checker
        .manifests
        .iter()
        .flat_map(|rules| &rules.manifest.events);
    let of_setups = ["session/role", "session/entry", "session/outcome"];
    let mut out = format!(
        include_str!("counts.sql"),
        label = label,
        period = period,
        rank = rank,
        rank_position = rank_position,
        sessions = conditions::of_sessions(&outline.tests),
        marks = conditions::of_marks(&outline.tests),
        is_by_outcome = outline.is_by_outcome,
        unit = unit.map_or_else(|| default_unit(cut), |unit| literal(unit.name())),
        snapshots = strings(BTreeSet::from_iter(
            events
                .filter(|event| event.is_snapshot())
                .map(|event| &event.name)
        )),
        in_setups = places(outline, |key| key.basis == Basis::InSetups),
        by_unit = places(outline, |key| key.basis == Basis::ByUnit
            && key.place.starts_with("session/")),
        if_marked = places(outline, |key| key.basis == Basis::IfMarked),
        of_setups = strings(&of_setups[..3 - usize::from(outline.is_by_outcome)]),
        marked = places(outline, |key| key.has_marks),
        numbers = places(outline, |key| key.has_numbers
            && !key.place.starts_with("events/")
            && !key.place.starts_with("items/")),
    );
    out += &format!(
        include_str!("queries.sql"),
        by = by.map_or("", |_| ", label AS `by`"),
        is_whole_fleet = cut == Cut::Whole,
        knows_installs = cut <= Cut::Version,
        excluded = EXCLUDED,
        percents = PERCENTS,
        tally_percents = TALLY_PERCENTS,
    );
    // An answer to the survey holds nothing to select by.
    if by.is_none() && outline.tests.is_empty() {
        out += &survey(checker, cluster);
    }
    Ok(out)
}

/// An expression for the unit that gives the true answer, if any report has its marks.
fn default_unit(cut: Cut) -> String {
    let (unit, is_counted) = match cut {
        Cut::Whole | Cut::Version => ("installs", "is_install"),
        Cut::Config => ("setups", "is_setup"),
        Cut::Setup => ("setups", "is_setup AND NOT is_old"),
        Cut::Run => return literal("sessions"),
    };
    format!(
        "assumeNotNull((SELECT if(countIf({is_counted}) > 0, '{unit}', 'sessions') FROM chosen))"
    )
}

fn survey(checker: &Checker, cluster: Option<&str>) -> String {
    let questions = Vec::from_iter(questions::of(checker).into_iter().map(
        |((digest, key), asked)| {
            let ((p, q), answers) = (asked.question.chances(), strings(&asked.question.answers));
            let [digest, key, name] = [digest, key, &asked.name].map(literal);
            format!("({digest}, {key}, {name}, {answers}, {p:?}, {q:?})")
        },
    ));
    match questions.is_empty() {
        true => String::new(),
        false => format!(
            include_str!("survey.sql"),
            z = Z,
            fresh = tables::fresh(cluster),
            questions = questions.join(",\n        ")
        ),
    }
}
