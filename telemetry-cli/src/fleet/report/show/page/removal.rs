//! Can I remove this option?

use maud::{Markup, html};
use telemetry_format::text::line;

use super::controls::Controls;
use super::labels;
use super::release::{Finding, findings};
use super::series::Series;
use crate::fleet::report::answer::{
    Comparison, Distribution, FleetAnswer, Move, Named, Section, Unit, Usage,
};
use crate::fleet::report::findings::removal;
use crate::fleet::report::findings::trends::Trends;
use crate::fleet::report::words::{grouped, percent};

const OPEN_ROWS: usize = 5;
/// The cards have the rest.
const MAX_ROWS: usize = 1000;
const OPEN_FALLING: usize = 1;
const MAX_FALLING: usize = 12;

pub(super) fn render(
    answer: &FleetAnswer,
    usage: &Usage,
    trends: &Trends,
    controls: Controls,
) -> Markup {
    let (used, unit) = (removal::least_used(usage), answer.unit);
    let (top, rest) = used.split_at(used.len().min(OPEN_ROWS));
    let rest = &rest[..rest.len().min(MAX_ROWS)];
    html! {
        section #remove .box {
            h2 { "Can I remove this option?" }
            @if !answer.conditions.is_empty() { p.flag { "This is only about the selected runs. Others may use these options." } }
            (unused(usage))
            div #least-used {
                @if !top.is_empty() { (table(top, unit, trends, controls)) }
                @if !rest.is_empty() {
                    details { summary { (rest.len()) " more declared values" } (table(rest, unit, trends, controls)) }
                }
            }
            @if let Some(comparison) = &trends.over_time { (falling(comparison, usage, trends)) }
        }
    }
}

/// The declared values and keys that no report has.
pub(super) fn unused_names(usage: &Usage) -> Vec<Markup> {
    let keys = removal::unused(usage);
    let values = keys
        .iter()
        .flat_map(|(key, values)| values.iter().map(|one| labels::subject(key, one)));
    let whole_keys = usage
        .unused_keys
        .iter()
        .map(|key| html! { code { (line(key)) } });
    values.chain(whole_keys).collect()
}

fn unused(usage: &Usage) -> Markup {
    let all = unused_names(usage);
    html! {
        @if all.is_empty() {
            p #unused { "Every declared value is in use." }
        } @else {
            details #unused open[all.len() <= 2 * OPEN_ROWS] {
                summary { "In no report: " b { (all.len()) } " of the declared values and keys" }
                ul.words { @for one in &all { li { (one) } } }
            }
        }
    }
}

fn table(
    rows: &[(&Distribution, &Named)],
    unit: Unit,
    trends: &Trends,
    controls: Controls,
) -> Markup {
    html! {
        table.changes {
            thead { tr { th { "least used first" } th { (unit.counted()) } th { "share" } th { "last used" } } }
            @for (key, Named { value, share }) in rows {
                tr {
                    th scope="row" { (controls.value(key, value, labels::subject(key, value))) (labels::further_runs(share)) }
                    td {
                        b { (grouped(share.amount())) } " of " (grouped(key.base()))
                        @if key.unit != unit { small { (key.unit.counted()) } }
                    }
                    td { (percent(share.share)) }
                    td { @if let Some(at) = Series::of(key, &trends.weeks).last_with(value) { (trends.weeks[at].name) } }
                }
            }
        }
    }
}

/// The values that lost the largest part of their share.
pub(super) fn fallen<'a>(comparison: &'a Comparison, usage: &'a Usage) -> Vec<Finding<'a>> {
    let mut falling = findings(&comparison.moves, usage);
    falling.retain(|(one, _)| {
        one.high < 0.0 && one.section != Section::System && !one.value.is_null()
    });
    let kept = |one: &Move| one.after / one.before;
    falling.sort_by(|(one, _), (other, _)| kept(one).total_cmp(&kept(other)));
    falling.truncate(MAX_FALLING);
    falling
}

fn falling(comparison: &Comparison, usage: &Usage, trends: &Trends) -> Markup {
    let falling = fallen(comparison, usage);
    let [first, last] = &comparison.names;
    let entry = |(one, key): &Finding| {
        let weeks = Series::of(key, &trends.weeks);
        html! {
            li data-unit=(Series::unit(key)) data-weeks=[weeks.bases()] data-w=[weeks.amounts(&one.value)] {
                div {
                    (labels::subject(key, &one.value))
                    p { "fell from " (percent(one.before)) " to " b { (percent(one.after)) } }
                }
            }
        }
    };
    let (top, rest) = falling.split_at(falling.len().min(OPEN_FALLING));
    html! {
        p.note {
            @if top.is_empty() { "No share fell" } @else { "Shares that fell" }
            " by more than noise. Before: " (first) ". After: " (last) "."
            @if let Some(doubt) = comparison.doubt() { " " (doubt) }
        }
        ul.falling { @for finding in top { (entry(finding)) } }
        @if !rest.is_empty() {
            details {
                summary { (rest.len()) " more that fell" }
                ul.falling { @for finding in rest { (entry(finding)) } }
            }
        }
    }
}
