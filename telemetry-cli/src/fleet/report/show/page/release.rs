//! What changed with the last release?

use maud::{Markup, html};

use super::controls::Controls;
use super::labels;
use crate::fleet::report::answer::{Comparison, Distribution, LastRelease, Move, Ratio, Usage};
use crate::fleet::report::words::{MAX_ROWS, grouped, percent, rate};

const MAX_NOISE: usize = 5;

/// A move, with its key's figures over all sessions.
pub(super) type Finding<'a> = (&'a Move, &'a Distribution);

pub(super) fn findings<'a>(
    moves: impl IntoIterator<Item = &'a Move>,
    usage: &'a Usage,
) -> Vec<Finding<'a>> {
    let with_key =
        |one: &'a Move| Some((one, Distribution::find(&usage.keys, one.section, &one.key)?));
    moves.into_iter().filter_map(with_key).collect()
}

pub(super) fn render(
    release: Option<&LastRelease>,
    comparison: Option<&Comparison>,
    usage: &Usage,
    controls: Controls,
) -> Markup {
    html! {
        section #release .box {
            h2 { "What changed with the last release?" }
            @if let Some(release) = release { (failures(release)) }
            @if let Some(comparison) = comparison { (changes(comparison, usage, controls)) }
            @if release.is_none() && comparison.is_none() { p { "That needs two releases, each with enough users." } }
        }
    }
}

fn failures(release: &LastRelease) -> Markup {
    let [before, after] = &release.versions;
    let cell = |ratio: Ratio, unit: &str| {
        html! { (rate(ratio.share)) " " small { (grouped(ratio.count)) " of " (grouped(ratio.of)) " " (unit) } }
    };
    html! {
        table #failures .changes {
            thead { tr { th { "runs that" } th { (before) } th { (after) } } }
            @for failure in &release.failures {
                tr {
                    th scope="row" {
                        (failure.description)
                        @if let Some(flag) = failure.flag() { " " b.flag { (flag) } }
                    }
                    @for at in 0..2 { td {
                        (cell(failure.runs[at], "runs"))
                        @if let Some(units) = failure.units {
                            small { "in " (rate(units[at].share)) " of " (release.unit.counted()) }
                        }
                    } }
                }
            }
        }
        p.note { (release.method()) }
    }
}

fn changes(comparison: &Comparison, usage: &Usage, controls: Controls) -> Markup {
    let [mut clear, mut noise] = [&comparison.moves, &comparison.noise]
        .map(|moves| findings(comparison.without_mirrors(moves), usage));
    let smaller = clear.len().saturating_sub(MAX_ROWS);
    clear.truncate(MAX_ROWS);
    noise.truncate(MAX_NOISE);
    let ([old, new], [old_count, new_count]) = (&comparison.names, comparison.units);
    let points = |difference: f64| {
        let sign = if difference < 0.0 { "−" } else { "+" };
        format!("{sign}{}", percent(difference.abs()).trim_end_matches('%'))
    };
    let table = |moves: &[Finding]| {
        html! {
            table.changes {
                thead { tr { th { "value" } th { (old) } th { (new) } th { "change, in points" } } }
                @for (one, key) in moves {
                    tr {
                        th scope="row" { (controls.value(key, &one.value, labels::subject(key, &one.value))) }
                        td { (percent(one.before)) }
                        td { b { (percent(one.after)) } }
                        td { (points(one.low)) " to " (points(one.high)) }
                    }
                }
            }
        }
    };
    html! {
        div #moves {
            @if clear.is_empty() { p { "No share moved by more than noise." } } @else { (table(&clear)) }
        }
        p.note {
            "Shares of the " (grouped(new_count)) " " (comparison.unit.counted()) " of " (new)
            ", beside the " (grouped(old_count)) " of " (old) ". "
            "There is a 95% chance that all the intervals are right"
            @if !comparison.unit.is_marked() { ", unless one user's restarts make up many of the deployments" } "."
            @if let Some(doubt) = comparison.doubt() { " " (doubt) }
            @if smaller > 0 { " " (smaller) " smaller moves are left out; " code { "--by version" } " has all." }
        }
        @if !noise.is_empty() {
            details { summary { "The largest moves that may be noise" } (table(&noise)) }
        }
    }
}
