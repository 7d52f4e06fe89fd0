//! The totals, who reported on each day, and the groups of `--by`.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::controls::Controls;
use crate::fleet::day::Day;
use crate::fleet::report::answer::{FleetAnswer, Unit, Usage};
use crate::fleet::report::words::{DOMINATED, grouped};

/// A wrong clock may be years off, and must not squeeze the other days.
const MAX_GAP: u32 = 14;

pub(super) fn totals(usage: &Usage) -> Markup {
    html! {
        div #totals .pair {
            dl.totals.box {
                @for (name, count) in usage.totals.named() {
                    div {
                        dt { (name.replace('_', " ")) }
                        dd { (grouped(count)) }
                        @if name == "events_dropped" && usage.events_dropped_dominated {
                            dd.flag { (DOMINATED) }
                        }
                    }
                }
            }
            figure #days .box {
                figcaption { i.outer {} "Sessions and " i.inner {} "deployments by day (UTC)" }
                @if !usage.days.is_empty() {
                    div data-label="Sessions and deployments by day" data-bars=(bars(usage)) {}
                }
            }
        }
    }
}

pub(super) fn groups(answer: &FleetAnswer, controls: Controls) -> Markup {
    html! {
        @if let Some(by) = answer.by.as_ref().filter(|_| !answer.groups.is_empty()) {
            table.groups.box {
                thead { tr { th { (by) } @if answer.unit.is_marked() { th { (answer.unit.counted()) } } th { "runs" } th { "deployments" } } }
                @for group in &answer.groups {
                    @let totals = &group.usage.totals;
                    @let units = match answer.unit {
                        Unit::Installs => Some(totals.install_weeks.unwrap_or(0)),
                        Unit::Setups => Some(totals.setup_weeks.or(totals.install_weeks).unwrap_or(0)),
                        _ => None,
                    };
                    tr {
                        th scope="row" { (controls.group(&group.value)) }
                        @for count in units.into_iter().chain([totals.runs, totals.deployments]) {
                            td { (grouped(count)) }
                        }
                    }
                }
            }
        }
    }
}

/// For each day: its name, what it says, and the heights of its two bars.
fn bars(usage: &Usage) -> Value {
    let (mut bars, mut next) = (Vec::new(), None);
    for activity in &usage.days {
        let Some(Day(day)) = Day::parse(&activity.day) else {
            continue;
        };
        let gap = next.replace(day + 1).unwrap_or(day)..day;
        let names: Vec<String> = match gap.end - gap.start {
            ..=MAX_GAP => gap.map(|day| Day(day).to_string()).collect(),
            _ => vec![format!("Each day from {} to {}", Day(gap.start), Day(day - 1)); 3],
        };
        bars.extend(names.iter().map(|name| json!([name, "no report", 0])));
        let (sessions, deployments) = (activity.sessions, activity.deployments);
        let text = format!(
            "{} sessions, {} deployments",
            grouped(sessions),
            grouped(deployments)
        );
        bars.push(json!([activity.day, text, sessions, deployments]));
    }
    bars.into()
}
