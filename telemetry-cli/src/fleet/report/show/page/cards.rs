//! A card for each key, or under `--by` for each key in each group.

use std::cmp::Reverse;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use maud::{Markup, html};
use serde_json::Value;
use telemetry_format::text::line;

use super::controls::Controls;
use super::labels;
use super::series::Series;
use crate::fleet::report::answer::{Distribution, FleetAnswer, Measure, Named, Section, Share};
use crate::fleet::report::findings::trends::Trends;
use crate::fleet::report::words::{DOMINATED, MAX_ROWS, grouped, label, percent, rate};

/// These keep a page of 300 keys under 2 MB: the rows with a bar and a trend on all cards, and the
/// bytes of the values that are only listed.
const ALL_ROWS: usize = 3600;
const ALL_LISTED_BYTES: usize = 500_000;

/// A key's figures, with the value of `--by` that they are for.
type Card<'a> = (&'a Distribution, Option<&'a Value>);

pub(super) struct Cards<'a> {
    answer: &'a FleetAnswer,
    trends: Option<&'a Trends>,
    controls: Controls<'a>,
    cards: Vec<Card<'a>>,
    overridden: Vec<Card<'a>>,
    rows: usize,
    listed_bytes: usize,
}

impl<'a> Cards<'a> {
    pub(super) fn of(
        answer: &'a FleetAnswer,
        trends: Option<&'a Trends>,
        controls: Controls<'a>,
    ) -> Self {
        let whole = answer.usage.iter().map(|usage| (usage, None));
        let groups = answer
            .groups
            .iter()
            .map(|group| (&group.usage, Some(&group.value)));
        // A key's groups stand side by side.
        let mut by_key = IndexMap::<_, Vec<Card>, RandomState>::default();
        for (usage, by) in whole.chain(groups) {
            for key in usage.keys.iter().filter(|key| !is_undeclared(key)) {
                by_key
                    .entry((key.section, &key.key))
                    .or_default()
                    .push((key, by));
            }
        }
        // The most varied features say most, and cards of like height share a row.
        by_key.sort_by_cached_key(|(section, _), cards| {
            let values = (*section == Section::Features).then(|| cards[0].0.values.len());
            (*section, Reverse(values))
        });
        let rows = (ALL_ROWS / by_key.len().max(1)).clamp(4, MAX_ROWS);
        let cards: Vec<_> = by_key.into_values().flatten().collect();
        let long = cards
            .iter()
            .filter(|(key, _)| key.values.len() > rows)
            .count();
        Self {
            answer,
            trends,
            controls,
            overridden: cards
                .iter()
                .filter(|(key, _)| key.section == Section::Overridden)
                .copied()
                .collect(),
            cards,
            rows,
            listed_bytes: ALL_LISTED_BYTES / long.max(1),
        }
    }

    fn sections(&self) -> impl Iterator<Item = (Section, &[Card<'a>])> {
        let sections = self
            .cards
            .chunk_by(|one, next| one.0.section == next.0.section);
        sections.map(|cards| (cards[0].0.section, cards))
    }

    pub(super) fn links(&self) -> Markup {
        html! {
            @for (section, _) in self.sections() {
                a href={ "#" (section.name()) } { (section.name()) }
            }
        }
    }

    pub(super) fn render(&self) -> Markup {
        html! {
            @for (section, cards) in self.sections() {
                section.keys id=(section.name()) {
                    h2 { (section.title()) }
                    // Under `--by`, each key starts a row of its own.
                    @for row in cards.chunk_by(|one, next| one.1.is_none() || one.0.key == next.0.key) {
                        div.cards {
                            @for (key, by) in row { (self.card(key, *by)) "\n" }
                            @if section == Section::Config && self.answer.by.is_none() { (self.unused_keys()) }
                        }
                    }
                }
            }
        }
    }

    fn card(&self, key: &Distribution, by: Option<&Value>) -> Markup {
        let (mut top, mut rest) = key.most_used(self.rows);
        // Each session has a maximum of its own, so only their quantiles say much.
        let has_rows = key.declared.measure == Measure::Values;
        rest.retain(|_| has_rows);
        if key.section == Section::Events && !key.declared.is_scale {
            top.sort_by_key(|named| Reverse(named.share.count));
        }
        let unit = key.unit.counted();
        let steps = self
            .trends
            .map(|trends| [&trends.weeks[..], &trends.releases]);
        let [weeks, releases] = steps
            .unwrap_or_default()
            .map(|steps| Series::of(key, steps));
        let bar = |share: Share| format!("--share:{}", percent(share.rate.unwrap_or(share.share)));
        let flag = |share: Share| {
            html! { @if share.dominated { small.flag { (DOMINATED) } } (labels::further_runs(&share)) }
        };
        let figures = FigureColumns::of(key);
        html! {
            article.box data-unit=(Series::unit(key)) data-weeks=[weeks.bases()] data-releases=[releases.bases()] {
                div.title { h3 { (line(&key.key)) } small { (grouped(key.base())) " " (unit) } }
                @if let Some((name, value)) = self.answer.by.as_ref().zip(by) {
                    p.group { (line(name)) ": " (label(value)) }
                }
                p { (labels::description(&key.description)) }
                @if has_rows && (!top.is_empty() || key.unnamed_rows().next().is_some()) {
                    table {
                        thead { tr { th { "value" } (figures.headings()) } }
                        @for Named { value, share } in top {
                            tr data-w=[weeks.amounts(value)] data-r=[releases.amounts(value)] {
                                th style=(bar(*share)) { (self.value(key, value)) (flag(*share)) }
                                (figures.cells(*share))
                            }
                        }
                        @for (label, share) in key.unnamed_rows() {
                            tr.fold { th style=(bar(share)) { (self.controls.unnamed(key, label)) (flag(share)) } (figures.cells(share)) }
                        }
                    }
                    @if key.count.is_some() {
                        p.note { "A rate is of all " (key.occurrences()) ". The " (unit) " are those that had the value at least once." }
                    } @else if key.section == Section::Overridden {
                        p.note { "A share is of the " (unit) " that have that key." }
                    } @else if matches!(key.section, Section::Events | Section::Items) || key.key == "excluded_keys" {
                        p.note { "A share is of the " (unit) " that have it at least once, so shares may add to over 100%." }
                    }
                } @else if let Some(sum) = &key.sum {
                    dl.quantiles { div { dt { "sum" } dd { (labels::sum(key, sum)) } } }
                } @else if key.quantiles.is_empty() {
                    p.note { "Nothing to show." }
                }
                (self.listed(key, &rest))
                (self.overriders(key, by))
                @if !key.unused.is_empty() {
                    p.note { "In no report:" }
                    ul.words { @for value in &key.unused { li { (labels::value(key, value)) } } }
                }
                (quantiles(key, unit))
            }
        }
    }

    fn value(&self, key: &Distribution, value: &Value) -> Markup {
        self.controls.value(key, value, labels::value(key, value))
    }

    fn overriders(&self, key: &Distribution, by: Option<&Value>) -> Markup {
        let mut all = self
            .overridden
            .iter()
            .filter(|_| key.section == Section::Config);
        html! {
            @if let Some((keys, _)) = all.find(|(_, group)| *group == by) {
                p.overriders {
                    @match keys.share_of(&key.key.as_str().into()) {
                        Some(share) => {
                            b { (percent(share.share)) } " override its default: " (grouped(share.amount()))
                            " of " (grouped(share.of.unwrap_or(0))) " " (keys.unit.counted()) "."
                            (labels::further_runs(&share))
                        }
                        None => "Nobody overrides its default.",
                    }
                }
            }
        }
    }

    /// The values that have no row, as far as there is room.
    fn listed(&self, key: &Distribution, rest: &[&Named]) -> Markup {
        let mut room = self.listed_bytes;
        let items = rest.iter().map(|named| {
            html! {
                li { (self.value(key, &named.value)) " (" (percent(named.share.rate.unwrap_or(named.share.share))) ")" }
            }
        });
        let items: Vec<_> = items
            .map_while(|item| {
                room = room.checked_sub(item.0.len())?;
                Some(item)
            })
            .collect();
        html! {
            @if !rest.is_empty() {
                details {
                    summary { (rest.len()) " more" }
                    ul.words { @for item in &items { (item) } }
                    @if items.len() < rest.len() {
                        p.note { "The last " (rest.len() - items.len()) " are in the JSON and CSV formats." }
                    }
                }
            }
        }
    }

    fn unused_keys(&self) -> Markup {
        let keys = self.answer.usage.as_ref().map(|usage| &usage.unused_keys);
        html! {
            @if let Some(keys) = keys.filter(|keys| !keys.is_empty()) {
                article.box {
                    p.note { "These keys are in no report:" }
                    ul.words { @for name in keys { li { (line(name)) } } }
                }
            }
        }
    }
}

/// The columns of a card's figures. A rate leads where there is one.
struct FigureColumns<'a> {
    key: &'a Distribution,
    /// Whether a value can occur more often than there are units that have it.
    has_counts: bool,
    all_items: Option<u64>,
}

impl<'a> FigureColumns<'a> {
    fn of(key: &'a Distribution) -> Self {
        let mut shares = key.values.iter().map(|named| named.share).chain(key.other);
        let has_counts = shares.any(|share| match key.section {
            Section::Session => share.count > Some(share.amount()),
            _ => share.count.is_some(),
        });
        Self {
            key,
            has_counts,
            all_items: all_items(key),
        }
    }

    fn headings(&self) -> Markup {
        let (unit, occurrences) = (self.key.unit.counted(), self.key.occurrences());
        html! {
            @if self.key.count.is_some() {
                th { "rate" } th { (occurrences) } th { (unit) }
            } @else {
                th { "share" } th { (unit) } @if self.has_counts { th { (occurrences) } }
            }
        }
    }

    fn cells(&self, share: Share) -> Markup {
        html! {
            @if let Some(part) = share.rate {
                td { (rate(part)) }
                td { (grouped(share.times().unwrap_or(0))) }
                // The excluded occurrences of a tally have no marks.
                td { @if share.units.is_some() == self.key.units.is_some() { (grouped(share.amount())) } }
            } @else {
                td { (percent(share.share)) }
                td { (grouped(share.amount())) }
                @if self.has_counts { td { @if let Some(count) = share.count {
                    (grouped(count))
                    @if let Some(all) = self.all_items { br; (percent(count as f64 / all as f64)) }
                } } }
            }
        }
    }
}

/// How many items there are, if that is known and some list has one twice. Only then does an item's
/// share of all items say more than its row already does.
fn all_items(key: &Distribution) -> Option<u64> {
    let shares = || key.values.iter().map(|named| named.share).chain(key.other);
    let has_repeats = shares().any(|share| share.count > Some(share.amount()));
    shares()
        .map(|share| share.count)
        .sum::<Option<u64>>()
        .filter(|_| key.section == Section::Items && has_repeats)
}

fn quantiles(key: &Distribution, unit: &str) -> Markup {
    html! {
        @if !key.quantiles.is_empty() {
            dl.quantiles {
                @for at in &key.quantiles { div { dt { "p" (at.percent) } dd { (labels::quantile(key, at.value)) } } }
            }
            @if let Some(base) = key.quantiles_of {
                p.note { "Quantiles of the " (grouped(base)) " " (unit) " with a number." }
            }
        }
    }
}

/// A role or an entry that is null for all, as in an app that declares none.
fn is_undeclared(key: &Distribution) -> bool {
    key.section == Section::Session
        && key.other.is_none()
        && matches!(&key.values[..], [only] if only.value.is_null())
}
