//! The page's opening: what a maintainer would act on, in sentences that link to their figures.

use maud::{Markup, html};

use super::controls::Controls;
use super::{crashes, labels, removal};
use crate::fleet::report::answer::{Affected, Failure, FleetAnswer, LastRelease, Section, Usage};
use crate::fleet::report::findings::trends::Trends;
use crate::fleet::report::words::{counted, grouped, percent, rate};

pub(super) fn render(
    answer: &FleetAnswer,
    usage: &Usage,
    trends: Option<&Trends>,
    controls: Controls,
) -> Markup {
    let mut all = Vec::new();
    all.extend(
        answer
            .last_release
            .as_ref()
            .map(|one| release(one, controls)),
    );
    all.extend(crash(answer, controls));
    // The crash has said what there is to say of panics.
    let has_site = !answer.panic_sites.is_empty();
    for failed in answer
        .failed_runs
        .iter()
        .filter(|one| !(has_site && one.outcome == "panic"))
    {
        all.extend(cause(&failed.affected, controls).map(|cause| {
            html! {
                (grouped(failed.affected.runs.count)) " runs " (failed.description) ". " (cause)
                " " a href={ "#who-" (failed.outcome) } { "See who" }
            }
        }));
    }
    // A value that a part of the fleet lacks is not unused.
    if let Some(trends) = trends.filter(|_| answer.conditions.is_empty()) {
        all.extend(options(usage, trends));
    }
    all.push(reach(usage));
    html! {
        section #findings .box {
            h2 { "What stands out" }
            ul { @for one in all { li { (one) } } }
        }
    }
}

fn release(release: &LastRelease, controls: Controls) -> Markup {
    let [before, after] = &release.versions;
    let name = controls.link(Section::Session, "version", after, html! { (after) });
    let is_sure = release.failures.iter().any(|one| one.rose);
    let has_risen = |one: &&Failure| if is_sure { one.rose } else { one.rose_outside };
    let mut rose = Vec::from_iter(release.failures.iter().filter(has_risen));
    // A run that ended in a panic also had one.
    rose.dedup_by(|one, earlier| one.key == "panicked" && earlier.value == "panic");
    html! {
        @if rose.is_empty() {
            "Release " (name) " has no clear rise in failures, compared with " (before) "."
        } @else {
            b.flag { "Release " (name) @if is_sure { " fails" } @else { " may fail" } " more often than " (before) "." }
            @for one in rose {
                " " (rate(one.runs[1].share)) " of its runs " (one.description) ", against " (rate(one.runs[0].share)) " before."
            }
            @if !is_sure { " The rise is in runs outside any install, so it may be one user's restarts." }
        }
        " " a href="#release" { "Compare them" }
    }
}

/// The commonest of the last release, or else of the newest that has any.
fn crash(answer: &FleetAnswer, controls: Controls) -> Option<Markup> {
    let last = answer.last_release.as_ref().map(|one| &one.versions[1]);
    let mut sites = answer.panic_sites.iter();
    let site = sites
        .find(|site| Some(&site.version) == last)
        .or(answer.panic_sites.first())?;
    let runs = site.affected.runs;
    Some(html! {
        "The commonest panic of " (site.version) " is at " b { code { (site.place()) } }
        ", in " (grouped(runs.count)) " of " (counted(runs.of, "run")) ". "
        @if let Some(cause) = cause(&site.affected, controls) { (cause) " " }
        a href={ "#" (crashes::anchor(site)) } { "See where, and for whom" }
    })
}

fn cause(affected: &Affected, controls: Controls) -> Option<Markup> {
    let cause = affected.causes.first()?;
    Some(html! {
        @if affected.without_restarts < affected.runs.count { "Restarts aside, " }
        (percent(cause.failed.share)) " of those have " (controls.chosen(&cause.value))
        ", against " (percent(cause.others.share)) " of the other runs."
    })
}

fn options(usage: &Usage, trends: &Trends) -> Vec<Markup> {
    let unused = removal::unused_names(usage);
    let unused = unused.split_first().map(|(first, rest)| {
        html! {
            "An option may be unused. No report says that " (first)
            @if !rest.is_empty() { ", and " (grouped(rest.len() as u64)) " more " (if rest.len() == 1 { "is" } else { "are" }) " in no report either" } ". "
            a href="#remove" { "See what could be removed" }
        }
    });
    let falling = trends.over_time.as_ref().and_then(|comparison| {
        let (one, key) = *removal::fallen(comparison, usage).first()?;
        Some(html! {
            "The use of " (labels::subject(key, &one.value)) " fell from " (percent(one.before))
            " to " (percent(one.after)) " within " (counted(trends.weeks.len() as u64, "week")) "."
        })
    });
    unused.into_iter().chain(falling).collect()
}

fn reach(usage: &Usage) -> Markup {
    let mut weeks = usage
        .installs
        .iter()
        .filter(|one| one.of == "weeks" && !one.incomplete);
    html! {
        @if let Some(week) = weeks.next_back() {
            (counted(week.installs, "install")) " ran in the last whole week, " (week.period) ", and "
            (grouped(week.new)) " of them for the first time."
        } @else {
            "This page is about " (counted(usage.totals.runs, "run")) "."
        }
    }
}
