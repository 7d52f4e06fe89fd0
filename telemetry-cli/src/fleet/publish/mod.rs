//! `telemetry publish`: a public page that singles nobody out.
//!
//! `keys` says what is published, `counts` counts it with a bound on each install, and `noise` turns
//! those counts into a `week`. Exact counts go nowhere else: `site` and `page` see only weeks.
//! `docs/privacy.md` has the argument for the guarantee.

mod counts;
mod keys;
mod noise;
mod page;
mod site;
mod week;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use telemetry_format::check::Checker;

use self::keys::Catalogue;
use self::noise::Noise;
use self::site::Site;
#[cfg(feature = "_schemas")]
pub(crate) use self::week::PublishedWeek;
use self::week::{STRONG_EPSILON, Week};
use crate::fleet::day::Day;
use crate::fleet::manifests::{LATE_DAYS, Manifests, is_daily};
use crate::fleet::report::day;
use crate::fleet::stored::{LineFault, Paths};
use crate::output;

/// While reports of a week may yet become readable, the week waits up to so many days.
const LONGEST_WAIT_DAYS: u32 = 30;
/// A new site has so many weeks. To start at the first report would give that report away.
const FIRST_WEEKS: u32 = 52;

/// Write a public page of weekly figures, with noise that hides each install
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  telemetry publish --manifest telemetry reports --out site --start
  telemetry publish --manifest telemetry reports --out site --key version --key system.arch")]
pub(crate) struct Args {
    #[command(flatten)]
    manifests: Manifests,
    #[command(flatten)]
    paths: Paths,
    /// The folder of the page and of the weeks' files. Keep it: no week may be drawn twice
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A key to publish; may be repeated [default: the features, version and system.os]
    #[arg(long = "key", value_name = "KEY")]
    keys: Vec<String>,
    /// How much a week's figures may tell of one install; a smaller number adds more noise
    #[arg(long, value_name = "NUMBER", default_value = "1", value_parser = epsilon)]
    epsilon: f64,
    /// Let a folder with no weeks become a new site
    #[arg(long)]
    start: bool,
    /// A day of a new site's first week, such as 2026-03-02 [default: a year ago]
    #[arg(long, value_name = "DAY", value_parser = day, requires = "start")]
    since: Option<Day>,
    /// A remark for readers, shown at the top
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Stands in for the clock, in tests and in the demo
    #[arg(long, value_name = "DAY", value_parser = day, hide = true)]
    today: Option<Day>,
}

/// A week is drawn so many days after its end.
pub(crate) fn wait_days(is_daily: bool) -> u32 {
    if is_daily { LATE_DAYS } else { 7 }
}

fn epsilon(text: &str) -> Result<f64> {
    let number = text.trim().parse().ok();
    let number = number.filter(|number| (0.01..=1000.0).contains(number));
    number.context("write a number from 0.01 to 1000, such as 0.5")
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    if args.epsilon > STRONG_EPSILON {
        output::warn(&format!(
            "with an --epsilon above {STRONG_EPSILON}, the noise hides little of an install"
        ));
    }
    output::print(&publish(args)?)?;
    Ok(ExitCode::SUCCESS)
}

/// Returns what it did, in words that hold no count: they may go into a public log.
pub(crate) fn publish(args: &Args) -> Result<String> {
    let checker = args.manifests.checker()?;
    ensure_one_app(&checker)?;
    let catalogue = Catalogue::of(&checker);
    let keys = catalogue.choose(&args.keys)?;
    // In this order, a report that a receiver takes in meanwhile is in one of the two.
    let waiting = args.paths.waiting()?;
    let files = args.paths.files()?;
    let mut site = Site::open(&args.out, args.start)?;

    let today = args.today.unwrap_or_else(Day::today);
    let mut manifests = checker.manifests.iter();
    let wait_days = wait_days(manifests.any(|rules| is_daily(&rules.manifest)));
    let has_waited = |week: Week, days| week.end().0 + days <= today.0;
    let first = match site.weeks.last() {
        Some(last) => last.week.next(),
        None => first_week(args.since, today, wait_days)?,
    };
    let is_due = |week: &Week| match waiting.keys().any(|day| Week::of(*day) == *week) {
        true => has_waited(*week, LONGEST_WAIT_DAYS),
        false => has_waited(*week, wait_days),
    };
    // Weeks are drawn in order, so that a file that is missing among them is never drawn again.
    let due = Vec::from_iter(first.and_later().take_while(is_due));

    let (mut next, mut awaited) = (first, "a manifest that is missing");
    if !due.is_empty() {
        let noise = Noise::new(&keys, args.epsilon)?;
        let (mut weeks, causes) = counts::read(&files, &checker, &keys, &due)?;
        // A line's number would tell a public log how many reports came.
        let hint = "`telemetry validate` shows where";
        if let Some(fault) = mendable(&causes) {
            // A week cannot be mended later, but one bad line must not stop a site for good.
            ensure!(
                !site.weeks.is_empty(),
                "no week was drawn, as {fault} ({hint})"
            );
            output::warn(&format!(
                "each week waits {LONGEST_WAIT_DAYS} days and is then drawn without some reports, as {fault} ({hint})"
            ));
            weeks.retain(|week, _| has_waited(*week, LONGEST_WAIT_DAYS));
            awaited = "reports that cannot be read";
        }
        if causes.contains(&LineFault::Invalid) {
            output::warn(&format!(
                "lines that are no valid reports are left out; {hint}"
            ));
        }
        for (week, counts) in weeks {
            site.add(noise.draw(week, &counts)?)?;
            next = week.next();
        }
    }
    let mut said = match site.weeks.last().map(|last| last.week) {
        Some(last) if last == first => format!("Drew {first}.\n"),
        Some(last) if last > first => format!("Drew {first} to {last}.\n"),
        _ => String::new(),
    };
    said += &match has_waited(next, wait_days) {
        true => format!(
            "{next} waits for {awaited}, until {} at the latest.\n",
            Day(next.end().0 + LONGEST_WAIT_DAYS)
        ),
        false => format!("{next} is due on {}.\n", Day(next.end().0 + wait_days)),
    };
    let page = page::render(&site.weeks, &catalogue, &checker, args.note.as_deref());
    Ok(said + &format!("Open {}\n", site.write_page(&page)?.display()))
}

/// Why reports were left out that could still be read, and the fix. Their week is not known.
fn mendable(causes: &[LineFault]) -> Option<&'static str> {
    causes.iter().find_map(|cause| match cause {
        LineFault::UnknownManifest => {
            Some("stored reports name a manifest that is missing; add it with --manifest")
        }
        LineFault::Unreadable => {
            Some("a file breaks off or holds no valid report; mend it or move it away")
        }
        LineFault::Invalid => None,
    })
}

/// The first week of a new site. It must not depend on the reports.
fn first_week(since: Option<Day>, today: Day, wait_days: u32) -> Result<Week> {
    let days_before = |days: u32| Week::of(Day(today.0.saturating_sub(days)));
    let latest = days_before(7 + wait_days);
    let first = since.map_or(days_before(7 * FIRST_WEEKS + wait_days), Week::of);
    ensure!(
        first <= latest,
        "--since names a week that is not due yet; name {} or an earlier day",
        latest.monday()
    );
    Ok(first)
}

fn ensure_one_app(checker: &Checker) -> Result<()> {
    for pair in checker.manifests.windows(2) {
        let (one, other) = (&pair[0].app, &pair[1].app);
        ensure!(
            one == other,
            "the manifests are of the apps {one} and {other}; publish each app's reports on its own"
        );
    }
    Ok(())
}
