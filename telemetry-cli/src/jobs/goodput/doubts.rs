//! Finds the signs that the files do not hold all of a job's time.

use std::collections::BTreeSet;

use super::account::RankTime;
use crate::jobs::read::otlp::Rank;
use crate::jobs::read::spans::{Process, Spans};
use crate::jobs::words::{duration, list, name, seconds};

/// However long a job is, no rank ends over five minutes before the others unless something is wrong.
const LONGEST_TAIL: u64 = 300_000_000_000;

pub(crate) fn of_spans(spans: &Spans) -> impl Iterator<Item = String> {
    let skipped = spans.skipped;
    let skipped =
        (skipped > 0).then(|| format!("{skipped} span(s) lack a time or end before they start"));
    skipped.into_iter().chain(sampling(spans))
}

/// Warns of ranks whose time is mostly unaccounted. This also catches sampling that left too few
/// traces for [`sampling`] to detect.
pub(crate) fn of_ranks(ranks: &[RankTime]) -> Option<String> {
    let unknown = ranks
        .iter()
        .filter(|rank| rank.unaccounted_s > rank.wall_s / 2.0);
    let ranks = list(unknown.map(|rank| rank.process.clone()))?;
    Some(format!(
        "most time is unaccounted in {ranks}; do its spans lack `goodput.bucket`, were span groups off, or traces sampled?"
    ))
}

/// A process may end `early` nanoseconds before the others, or a tenth of the job if that is more.
pub(crate) fn deaths(spans: &Spans, early: u64, has_failed: bool) -> Vec<String> {
    let deaths = [missing_ranks(spans), early_ends(spans, early, has_failed)];
    deaths.into_iter().flatten().collect()
}

fn missing_ranks(spans: &Spans) -> Option<String> {
    let number = |process: &Process| match process.rank {
        Rank::Number(number) => Some(number),
        _ => None,
    };
    let numbers = BTreeSet::from_iter(spans.processes.values().filter_map(number));
    let (&lowest, &highest) = numbers.first().zip(numbers.last())?;
    let (expected, job) = match spans.world_size {
        Some(size) => (0..size, format!(" of {size}")),
        None => (lowest..highest, String::new()),
    };
    let missing = expected.filter(|number| !numbers.contains(number));
    let ranks = list(missing.map(|number| format!("rank {number}")))?;
    Some(format!(
        "there are no spans from {ranks}{job}; did a process die, or is a file missing?"
    ))
}

/// Finds the processes that died after they had exported some spans.
fn early_ends(spans: &Spans, early: u64, has_failed: bool) -> Option<String> {
    let first = spans.all.first()?.start;
    let survivor = spans
        .processes
        .values()
        .max_by_key(|process| process.last)?;
    // In a failed job of days, the survivors may end only minutes after the first death.
    let allowed = match has_failed {
        true => early,
        false => ((survivor.last - first) / 10).clamp(early, early.max(LONGEST_TAIL)),
    };
    // A helper may end when it likes. A process that began like the survivor is no helper.
    let names = BTreeSet::from_iter(spans.of(survivor).map(|span| span.name));
    let is_peer = |process: &Process| {
        process.first.abs_diff(survivor.first) <= allowed
            && spans.of(process).all(|span| names.contains(&span.name))
    };
    let mut ended = spans.in_order();
    ended.retain(|process| {
        survivor.last - process.last > allowed && (process.rank != Rank::None || is_peer(process))
    });
    let earliest = ended.iter().min_by_key(|process| process.last)?;
    Some(format!(
        "the spans of {} end long before the job does; did a process die or hang? The last span of {} is {}, {} before the job's last",
        list(ended.iter().map(|process| process.name.clone()))?,
        earliest.name,
        name(spans.last_name(earliest)),
        duration(seconds(survivor.last - earliest.last)),
    ))
}

/// No span says that it was sampled. But a ratio sampler keeps the traces whose id's low half is
/// below that share of its range, and random ids are seldom all that low.
fn sampling(spans: &Spans) -> Option<String> {
    let count = spans.traces.len();
    // A few traces may have been begun elsewhere, with another sampler.
    let strays = (count / 10).min(3);
    let share = *spans.traces.iter().nth_back(strays)? as f64 / u64::MAX as f64;
    let (all, low) = (count as f64, (count - strays) as f64);
    let chance = all.powi(strays as i32) * share.powf(low);
    // Ids that a tool counts up from 1 are lower than any ratio.
    (chance < 1e-4 && share > 1e-9).then(|| {
        let one_in = (low / (all + 1.0) / share).max(1.0);
        format!(
            "the traces look sampled, about 1 in {one_in:.1}: the others' time is unaccounted, so \
             every bucket is too low. Set `sampling_ratio` to 1"
        )
    })
}
