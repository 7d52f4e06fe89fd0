//! The answer as one page that needs no network. Its script only draws and searches. With
//! `--serve`, the same page has a form, and its values are links.

mod activity;
mod cards;
mod controls;
mod crashes;
mod findings;
pub(crate) mod labels;
mod overview;
mod release;
mod removal;
mod series;

use maud::{Markup, html};
use telemetry_format::text::line;

use self::cards::Cards;
pub(crate) use self::controls::{Controls, Selectors};
use super::panel::Panel;
use crate::fleet::report::answer::FleetAnswer;
use crate::fleet::report::findings::trends::{Step, Trends};
use crate::fleet::report::remarks::NO_SURVEY;
use crate::fleet::report::words::percent;
use crate::page::Page;

pub(crate) fn render(answer: &FleetAnswer, trends: Option<&Trends>, controls: Controls) -> String {
    let app = line(&answer.app);
    let split = answer.by.as_ref().map(|by| format!("by {}", line(by)));
    let scope = Vec::from_iter(answer.selection().into_iter().chain(split)).join(", ");
    let names = |steps: &[Step]| Vec::from_iter(steps.iter().map(|step| &*step.name)).join(",");
    let cards = Cards::of(answer, trends, controls);
    let panel = Panel::of(answer);
    let mut warnings = answer.remarks.iter();
    let unit = answer.usage.as_ref().and_then(|_| warnings.next_back());
    let (no_survey, warnings): (Vec<_>, Vec<_>) = warnings.partition(|one| *one == NO_SURVEY);
    let title = format!("{app} usage {scope}");
    let page = Page {
        title: title.trim_end(),
        style: include_str!("style.css"),
        script: include_str!("script.js"),
    };
    page.around(&html! {
        body
            data-weeks=[trends.map(|trends| names(&trends.weeks))]
            data-releases=[trends.map(|trends| names(&trends.releases))]
        {
            h1 { "How people run " b { (app) } }
            p.note #private { "This is the maintainer's private view. It can show what a single install does, so do not publish it." }
            header {
                input #search type="search" placeholder="Search keys and values"
                    aria-label="Search keys and values";
                output #found for="search" {}
                @if !scope.is_empty() && !controls.are_served() { p #scope { "Runs " (scope) } }
                (controls.conditions())
                nav {
                    @if answer.usage.is_some() { a href="#overview" { "overview" } }
                    (cards.links())
                    @if let Some(panel) = &panel { a href={ "#" (panel.id) } { (panel.id) } }
                    @if answer.usage.is_some() { a href="#totals" { "totals" } }
                }
            }
            main {
                @for remark in answer.note.iter().chain(warnings) { p.notice { (line(remark)) } }
                (controls.form())
                @if let Some(usage) = &answer.usage {
                    div #overview {
                        div.pair {
                            (findings::render(answer, usage, trends, controls))
                            @if let Some(found) = &answer.companions { (crashes::companions(found, controls)) }
                        }
                        (overview::groups(answer, controls))
                        (crashes::render(answer, controls))
                        @if let Some(unit) = unit { p #unit .note { (unit) } }
                        div.pair {
                            @if let Some(trends) = trends { (removal::render(answer, usage, trends, controls)) }
                            @if trends.is_some() || answer.last_release.is_some() {
                                (release::render(answer.last_release.as_ref(), answer.changes.as_ref(), usage, controls))
                            }
                        }
                        (activity::render(usage))
                    }
                    (cards.render())
                }
                @if let Some(panel) = &panel { (section(panel)) }
                @for remark in no_survey { p.note { (remark) } }
                @if let Some(usage) = &answer.usage { (overview::totals(usage)) }
                @if !controls.are_served() { (options()) }
            }
            footer { @if answer.usage.is_some() { p { (answer.method()) } } }
            (page.script())
        }
    })
}

/// The page for an address that has no answer. Its controls lead back to a view that has one.
pub(crate) fn refusal(error: &anyhow::Error, controls: Controls) -> String {
    let page = Page {
        title: "No such view",
        style: include_str!("style.css"),
        script: "",
    };
    page.around(&html! {
        body {
            h1 { "This view cannot be shown" }
            header { (controls.conditions()) a href="?" { "Show everything" } }
            main { p.notice { (line(&format!("{error:#}"))) } (controls.form()) }
        }
    })
}

fn section(panel: &Panel) -> Markup {
    html! {
        section.keys id=(panel.id) {
            h2 { (panel.title) }
            p.notice { (panel.text) }
            div.cards { @for table in &panel.tables {
                article.box {
                    div.title { h3 { (table.name) } small { (table.base) } }
                    p { (labels::description(table.description)) }
                    @if !table.rows.is_empty() { table {
                        thead { tr { @for name in table.columns { th { (name) } } } }
                        @for (label, share, rest) in &table.rows {
                            @let share = percent(*share);
                            tr { th style={ "--share:" (share) } { (label) } td { (share) } td { (rest) } }
                        }
                    } }
                }
            } }
        }
    }
}

fn options() -> Markup {
    html! {
        details #options {
            summary { b { "Filter or split this page" } }
            p { "Run " code { "telemetry report" } " again, with any of these:" }
            dl {
                dt { code { "--serve" } }
                dd { "A page on which a click does all of the following." }
                dt { code { "--where 'KEY=VALUE'" } }
                dd { "Only those runs. Also with !=, <, <=, > and >=." }
                dt { code { "--by KEY" } }
                dd { "Every figure for each value of a key, or for each version, day or week." }
                dt { code { "--since DAY --until DAY" } }
                dd { "Only those days." }
            }
        }
    }
}
