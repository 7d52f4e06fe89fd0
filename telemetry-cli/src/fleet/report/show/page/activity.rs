//! How many use the app, and what they do with it.

use maud::{Markup, html};
use serde_json::{Value, json};
use telemetry_format::text::line;

use super::labels;
use crate::fleet::report::answer::{Distribution, Installs, Section, Usage};
use crate::fleet::report::words::{grouped, rate};

const MAX_KEYS: usize = 12;
const MAX_VALUES: usize = 5;
/// A wrong clock may be years off, and must not squeeze the other periods.
const MAX_GAP: u32 = 3;

pub(super) fn render(usage: &Usage) -> Markup {
    let is_tallied = |key: &&Distribution| {
        key.count.is_some()
            && (key.section != Section::Session || key.key == "outcome")
            && (!key.values.is_empty()
                || key.excluded.is_some()
                || !key.quantiles.is_empty()
                || key.sum.is_some())
    };
    let mut tallied: Vec<_> = usage.keys.iter().filter(is_tallied).collect();
    // The outcome, and then the tallies, come before the snapshots and the rare groups.
    tallied.sort_by_key(|key| (key.section, std::cmp::Reverse(key.count)));
    let panicked = Distribution::find(&usage.keys, Section::Session, "panicked");
    let panicked = panicked.map(|key| key.share_of(&true.into()).and_then(|share| share.rate));
    html! {
        div.pair {
            @if !usage.installs.is_empty() {
                section #installs .box {
                    h2 { "How many use it?" }
                    @for periods in usage.installs.chunk_by(|one, next| one.of == next.of) {
                        @let length = periods[0].of.trim_end_matches('s');
                        figure {
                            figcaption { i.outer {} "Installs by " (length) ", and " i.inner {} "those that are returning" }
                            div data-label={ "Installs by " (length) } data-bars=(bars(periods)) {}
                        }
                    }
                }
            }
            @if !tallied.is_empty() || panicked.is_some() {
                section #activity .box {
                    h2 { "What do they do?" }
                    dl.figures {
                        @if let Some(part) = panicked {
                            div { dt { "runs that had a panic" } dd { b { (rate(part.unwrap_or(0.0))) } } }
                        }
                        @for key in tallied.iter().take(MAX_KEYS) {
                            div {
                                dt { code { (line(&key.key)) } ", of " (grouped(key.count.unwrap_or(0))) }
                                dd { (figures(key)) }
                            }
                        }
                    }
                    p.note { "Rates and quantiles are of all occurrences; a quantile is within 10%. The cards below have the rest." }
                }
            }
        }
    }
}

fn figures(key: &Distribution) -> Markup {
    let (top, rest) = key.most_used(MAX_VALUES);
    html! {
        @for named in top {
            span { (labels::value(key, &named.value)) " " b { (rate(named.share.rate.unwrap_or(0.0))) } } " "
        }
        @for (label, share) in key.unnamed_rows() {
            @if let Some(part) = share.rate { span { (label) " " b { (rate(part)) } } " " }
        }
        @if !rest.is_empty() { span { "and " (rest.len()) " more" } }
        @for at in &key.quantiles { span { "p" (at.percent) " " b { (labels::quantile(key, at.value)) } } " " }
        @if let Some(sum) = &key.sum { span { b { (labels::sum(key, sum)) } } }
    }
}

/// For each period: its name, what it says, and the heights of its bars. An incomplete one is grey.
fn bars(periods: &[Installs]) -> Value {
    let mut bars = Vec::new();
    for (at, one) in periods.iter().enumerate() {
        if let Some(before) = at.checked_sub(1).map(|at| &periods[at]) {
            let gap = json!([format!("After {}", before.period), "no install", 0]);
            bars.extend(vec![
                gap;
                (one.number - before.number - 1).min(MAX_GAP) as usize
            ]);
        }
        let (remark, cover) = if one.incomplete {
            (", incomplete", one.installs)
        } else {
            ("", 0)
        };
        let text = format!(
            "{} installs, {} of them new{remark}",
            grouped(one.installs),
            grouped(one.new)
        );
        bars.push(json!([
            one.period,
            text,
            one.installs,
            one.installs - one.new,
            cover
        ]));
    }
    bars.into()
}
