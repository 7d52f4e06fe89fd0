//! The public page, for the program's users. It is made of published weeks and manifests alone.

mod about;
mod estimate;
mod installs;
mod shares;

use maud::html;
use telemetry_format::check::Checker;
use telemetry_format::text::line;

use super::keys::Catalogue;
use super::week::{PublishedWeek, STRONG_EPSILON, Week};
use crate::page::Page;

/// Tells this page from any other `index.html`.
pub(super) const BODY_ID: &str = "published-usage";

/// The newest week that a page from [`render`] shows.
pub(super) fn newest_week(page: &str) -> Option<Week> {
    let (_, rest) = page.split_once(r#" data-newest-week=""#)?;
    Week::parse(rest.split('"').next()?)
}

pub(super) fn render(
    weeks: &[PublishedWeek],
    catalogue: &Catalogue,
    checker: &Checker,
    note: Option<&str>,
) -> String {
    let manifests = checker.manifests.iter().map(|rules| &rules.manifest);
    let newest = manifests.max_by_key(|manifest| manifest.manifest_version);
    let app = newest
        .map(|manifest| line(&manifest.app))
        .unwrap_or_default();
    let title = format!("How {app} is used");
    let is_hidden = weeks.iter().all(|week| week.epsilon <= STRONG_EPSILON);
    let body = html! {
        body id=(BODY_ID) data-newest-week=[weeks.last().map(|last| last.week)] {
            main {
                h1 { (title) }
                @if let Some(note) = note { p.notice { (line(note)) } }
                p {
                    "These figures come from the usage reports of " (app) ". Each has "
                    a href="#noise" { "random noise" }
                    @if is_hidden { ", so that nobody can be singled out" }
                    ". You can " a href="#opt-out" { "turn the reports off" } "."
                }
                (installs::section(weeks))
                (shares::section(weeks, catalogue))
                @if let Some(manifest) = newest {
                    (about::collected(manifest, catalogue, checker))
                    (about::opt_out(manifest))
                }
                (about::noise(weeks, is_hidden))
            }
        }
    };
    let page = Page {
        title: &title,
        style: include_str!("style.css"),
        script: "",
    };
    page.around(&body)
}
