//! What is collected, how to opt out, and how the noise works.

use std::collections::BTreeMap;

use maud::{Markup, html};
use telemetry_format::check::Checker;
use telemetry_format::manifest::{Consent, Manifest};
use telemetry_format::report::ReportKey;
use telemetry_format::text::line;

use crate::fleet::publish::keys::Catalogue;
use crate::fleet::publish::week::PublishedWeek;
use crate::fleet::report::description;

/// Lists what any release collects.
pub(super) fn collected(newest: &Manifest, catalogue: &Catalogue, checker: &Checker) -> Markup {
    let manifests = || checker.manifests.iter().map(|rules| &rules.manifest);
    let events = manifests().flat_map(|manifest| &manifest.events);
    let events = BTreeMap::from_iter(events.map(|event| (&*event.name, &*event.description)));
    let keys = catalogue.all().map(|key| (&*key.name, key.description));
    let counts_panics = manifests().any(|own| own.has_key(ReportKey::panic_sites.key()));
    let is_opt_out = manifests().any(|own| own.consent == Consent::OptOut);
    let is_link = |url: &&String| url.starts_with("https://") || url.starts_with("http://");
    html! {
        section.box #collected {
            h2 { "What is collected" }
            p {
                @if is_opt_out { "Unless you turn it off, " } @else { "If you turn it on, " }
                (line(&newest.app)) " reports its version, some of its settings, a few facts about the "
                "machine, when it ran and how its runs ended"
                @if counts_panics { ", where in its source code it crashed" }
                @if !events.is_empty() { ", and how often some events happened" }
                ". A report holds no text that you typed, no path, and no id that lasts from one run to the next."
            }
            p {
                "The maintainers receive the reports without noise, and their server sees your network "
                "address. The reports themselves are not published here."
                @if let Some(url) = newest.docs_url.as_ref().filter(is_link) {
                    " " a href=(url) { "Read more about the reports." }
                }
            }
            (list("The settings and facts", keys))
            @if !events.is_empty() { (list("The events", events.into_iter())) }
        }
    }
}

fn list<'a>(title: &str, items: impl Iterator<Item = (&'a str, &'a str)>) -> Markup {
    html! {
        details {
            summary { (title) }
            ul { @for (name, text) in items { li { code { (line(name)) } " " (description(text)) } } }
        }
    }
}

pub(super) fn opt_out(manifest: &Manifest) -> Markup {
    let (app, prefix) = (
        line(&manifest.app),
        Manifest::variable_prefix(&manifest.app),
    );
    html! {
        section.box #opt-out {
            h2 { "How to opt out" }
            p { "Any one of these turns the reports off:" }
            ul.ways {
                @if let Some(words) = &manifest.subcommand { li { "Run " code { (app) " " (line(words)) " disable" } "." } }
                @if let Some(hint) = &manifest.opt_out_hint { li { "Use " code { (line(hint)) } "." } }
                li { "Set " code { "DO_NOT_TRACK=1" } " or " code { (prefix) "_TELEMETRY=off" } "." }
                li { "Create the file " code { "~/.config/" (app) "/do_not_track" } "." }
            }
            p { "To see each report instead of sending it, set " code { (prefix) "_TELEMETRY=inspect" } "." }
        }
    }
}

pub(super) fn noise(weeks: &[PublishedWeek], is_hidden: bool) -> Markup {
    let largest = |of: fn(&PublishedWeek) -> f64| weeks.iter().map(of).reduce(f64::max);
    let guarantee = largest(|week| week.epsilon).zip(largest(|week| week.delta));
    html! {
        section.box #noise {
            h2 { "How the noise works" }
            p {
                "A random number is added to every count, once, before its week is published. "
                @if is_hidden {
                    "That number is usually far larger than what one install adds, so a week's figures "
                    "look much the same with your install as without it. "
                } @else {
                    "On this site that number is small, and may not hide what one install adds. "
                }
                "The margin after ± says how far the noise can move a figure, 19 times out of 20. "
                "A count that is not above twice its margin is too small to tell from none. A chart has a grey "
                "column in its place, which shows the most that it is likely to be."
            }
            @if let Some((epsilon, delta)) = guarantee {
                p {
                    "The method is called differential privacy. It holds for one install in one week, with ε\u{a0}=\u{a0}"
                    (epsilon) " and δ\u{a0}=\u{a0}" (format!("{delta:e}")) ". Many weeks together tell "
                    "more than one week does, and so do many installs with the same settings."
                }
            }
        }
    }
}
