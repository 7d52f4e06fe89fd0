//! What a served page adds: the form that changes its view, and the links that narrow it.

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use serde_json::Value;
use telemetry_format::text::line;

use crate::fleet::report::answer::{Chosen, Distribution, Section};
use crate::fleet::report::findings::traits::selector;
use crate::fleet::report::keys::columns::Columns;
use crate::fleet::report::show::view::View;
use crate::fleet::report::words::{EXCLUDED, label};

/// The name by which each key is selected, and whether it is selected as excluded too.
pub(crate) struct Selectors(IndexMap<(Section, String), (String, bool), RandomState>);

impl Selectors {
    pub(crate) fn of(columns: &Columns) -> Self {
        let all = columns.all.iter().enumerate().filter_map(|(at, column)| {
            let selector = (selector(at, columns)?, column.excluded_as.is_some());
            Some(((column.section, column.key.clone()), selector))
        });
        let mut all = IndexMap::from_iter(all);
        all.sort_by_cached_key(|(section, _), _| *section);
        Self(all)
    }
}

/// `None` for a page in a file, which has no links.
#[derive(Clone, Copy)]
pub(crate) struct Controls<'a>(pub(crate) Option<(&'a View, &'a Selectors)>);

impl Controls<'_> {
    pub(super) fn are_served(self) -> bool {
        self.0.is_some()
    }

    fn selector(&self, key: &Distribution) -> Option<&(String, bool)> {
        let (_, Selectors(all)) = self.0?;
        all.get(&(key.section, key.key.clone()))
    }

    pub(super) fn value(self, key: &Distribution, value: &Value, text: Markup) -> Markup {
        match self.selector(key) {
            Some((name, _)) => self.link(key.section, name, &label(value), text),
            None => text,
        }
    }

    /// A row that stands for no one value.
    pub(super) fn unnamed(self, key: &Distribution, text: &str) -> Markup {
        match self.selector(key) {
            Some((name, true)) if text == EXCLUDED => {
                self.link(key.section, name, text, html! { (text) })
            }
            _ => html! { (text) },
        }
    }

    pub(super) fn chosen(self, chosen: &Chosen) -> Markup {
        let text = html! { code { (line(&chosen.key)) } " " (chosen.section.verb()) " " b { (chosen.label) } };
        self.link(chosen.section, &chosen.key, &chosen.label, text)
    }

    /// A group of the key that the page is split by.
    pub(super) fn group(self, value: &Value) -> Markup {
        let by = self.0.and_then(|(view, Selectors(all))| {
            all.iter()
                .find(|(_, (name, _))| Some(name) == view.by.as_ref())
        });
        let text = html! { (label(value)) };
        match by {
            Some(((section, _), (name, _))) => self.link(*section, name, &label(value), text),
            None => text,
        }
    }

    /// To this view with one more condition. Of most keys a run has one value, so the new one
    /// replaces an earlier one.
    pub(super) fn link(self, section: Section, key: &str, value: &str, text: Markup) -> Markup {
        let (start, condition) = (format!("{key}="), format!("{key}={value}"));
        let Some((view, _)) = self
            .0
            .filter(|(view, _)| !view.conditions.contains(&condition))
        else {
            return text;
        };
        let mut view = view.clone();
        if matches!(
            section,
            Section::Config | Section::Features | Section::Session | Section::System
        ) {
            view.conditions.retain(|old| !old.starts_with(&start));
        }
        view.by.take_if(|by| by == key);
        view.conditions.push(condition);
        html! { a href=(view.address()) { (text) } }
    }

    /// Each condition, as a link that takes it away.
    pub(super) fn conditions(self) -> Markup {
        let Some((view, _)) = self.0.filter(|(view, _)| !view.conditions.is_empty()) else {
            return html! {};
        };
        html! {
            p #scope {
                "Only runs with"
                @for (at, condition) in view.conditions.iter().enumerate() {
                    @let rest = View { conditions: [&view.conditions[..at], &view.conditions[at + 1..]].concat(), ..view.clone() };
                    " " a.chip href=(rest.address()) aria-label={ "Remove the filter " (line(condition)) } { (line(condition)) "\u{a0}×" }
                }
            }
        }
    }

    pub(super) fn form(self) -> Markup {
        let Some((view, Selectors(all))) = self.0 else {
            return html! {};
        };
        let option = |name: &str| html! { option value=(name) selected[view.by.as_deref() == Some(name)] { (line(name)) } };
        let keys = Vec::from_iter(
            all.iter()
                .filter(|((section, _), _)| *section != Section::Items),
        );
        // `--by` may have spelled a key in another way.
        let is_listed = |by: &&str| keys.iter().any(|(_, (name, _))| name == by);
        let periods = view
            .by
            .as_deref()
            .filter(|by| !is_listed(by))
            .into_iter()
            .chain(["week", "day"]);
        html! {
            // Without an action, the new page would open at the last link's target.
            form #view action="?" {
                @for condition in &view.conditions { input type="hidden" name="where" value=(condition); }
                label {
                    "Split by"
                    select name="by" {
                        option value="" { "nothing" }
                        @for name in IndexSet::<_, RandomState>::from_iter(periods) { (option(name)) }
                        @for keys in keys.chunk_by(|one, next| one.0.0 == next.0.0) {
                            optgroup label=(keys[0].0.0.title()) { @for (_, (name, _)) in keys { (option(name)) } }
                        }
                    }
                }
                label { "From" input type="date" name="since" value=[&view.since]; }
                label { "To" input type="date" name="until" value=[&view.until]; }
                button { "Show" }
                small { "Click any underlined value to see only the runs that have it." }
            }
        }
    }
}
