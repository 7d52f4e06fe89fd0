//! Where does it crash, who does it happen to, and what goes with a selection?

use maud::{Markup, html};
use telemetry_format::text::line;

use super::controls::Controls;
use crate::fleet::report::answer::{Affected, Companions, FleetAnswer, PanicSite, Section};
use crate::fleet::report::words::{CAUSES, counted, percent};

/// The page unfolds so many of the newest releases, and so many sites of each.
const OPEN_RELEASES: usize = 2;
const OPEN_SITES: usize = 3;

pub(super) fn render(answer: &FleetAnswer, controls: Controls) -> Markup {
    let releases = Vec::from_iter(
        answer
            .panic_sites
            .chunk_by(|one, next| one.version == next.version),
    );
    let (newest, older) = releases.split_at(releases.len().min(OPEN_RELEASES));
    html! {
        div.pair {
            @if !releases.is_empty() {
                section #crashes .box {
                    h2 { "Where does it crash?" }
                    @for sites in newest { (release(sites, controls)) }
                    @if !older.is_empty() {
                        details {
                            summary { (counted(older.len() as u64, "earlier release")) }
                            @for sites in older { (release(sites, controls)) }
                        }
                    }
                    @if answer.panic_sites.iter().any(|site| site.source.is_none()) {
                        p.note { "To see the lines, add " code { "--source VERSION=DIR" } " with a checkout of each release." }
                    }
                }
            }
            @if !answer.failed_runs.is_empty() {
                section #who .box {
                    h2 { "Who does it happen to?" }
                    @for failed in &answer.failed_runs {
                        div.failure id={ "who-" (failed.outcome) } {
                            p { b { (controls.link(Section::Session, "outcome", &failed.outcome, html! { "Runs that " (failed.description) })) } }
                            (affected(&failed.affected, controls))
                        }
                    }
                    p.note { (CAUSES) }
                }
            }
        }
    }
}

pub(super) fn anchor(site: &PanicSite) -> String {
    format!("site-{}-{}", site.version, site.site).replace([':', '.'], "-")
}

fn release(sites: &[PanicSite], controls: Controls) -> Markup {
    let (top, rest) = sites.split_at(sites.len().min(OPEN_SITES));
    let version = &sites[0].version;
    html! {
        h4 { "In " (controls.link(Section::Session, "version", version, html! { (version) })) }
        @for one in top { (site(one, controls)) }
        @if !rest.is_empty() {
            details { summary { (counted(rest.len() as u64, "rarer site")) } @for one in rest { (site(one, controls)) } }
        }
    }
}

fn site(site: &PanicSite, controls: Controls) -> Markup {
    let lines = site.source.as_deref().unwrap_or_default();
    html! {
        div.failure id=(anchor(site)) {
            p {
                b { (controls.link(Section::Session, "site", &site.site, html! { code { (site.place()) } })) }
                @if let Some(doubt) = site.doubt() { " " small { (doubt) } }
            }
            @for one in lines {
                @if lines.len() > 1 { p { code { (one.place()) } } }
                pre { (line(&one.text)) }
            }
            (affected(&site.affected, controls))
        }
    }
}

fn affected(affected: &Affected, controls: Controls) -> Markup {
    html! {
        p { (affected.in_words()) }
        @for cause in &affected.causes {
            p.cause { (cause.scope()) (controls.chosen(&cause.value)) (cause.rates()) }
        }
    }
}

pub(super) fn companions(companions: &Companions, controls: Controls) -> Markup {
    html! {
        section #companions .box {
            h2 { "What goes with it?" }
            @if companions.values.is_empty() {
                p { "No other value is more common in these runs than in the rest, as far as one can tell." }
            } @else {
                table.changes {
                    thead { tr { th { "value" } th { "of these" } th { "of the others" } } }
                    @for one in &companions.values {
                        tr {
                            th scope="row" { (controls.chosen(&one.value)) }
                            td { b { (percent(one.selected.share)) } }
                            td { (percent(one.others.share)) }
                        }
                    }
                }
                p.note { "Shares of " (companions.unit.counted()) ", the clearest differences first." }
            }
        }
    }
}
