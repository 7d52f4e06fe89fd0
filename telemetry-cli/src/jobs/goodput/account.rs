//! Gives each nanosecond of a process to at most one span.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use crate::jobs::read::otlp::Rank;
use crate::jobs::read::spans::{Process, Span, Spans};
use crate::jobs::words::seconds;

/// In the order in which they are printed.
pub(super) const BUCKETS: [&str; 4] = ["productive", "overhead", "idle", "wasted"];

/// One process's wall time. The buckets and `unaccounted_s` add up to `wall_s`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "OfRank")]
pub(crate) struct RankTime {
    /// `job.rank`: a number where it reads as one, and null where there is none.
    pub(crate) rank: Rank,
    /// Such as `rank 2`. A process that has no rank is named after its resource.
    pub(crate) process: String,
    /// Seconds from the first start to the last end, of spans with a bucket or without.
    pub(crate) wall_s: f64,
    /// Seconds by name. `productive`, `overhead`, `idle` and `wasted` are always there.
    pub(crate) buckets: BTreeMap<String, f64>,
    /// Seconds in which no span with a bucket was open.
    pub(crate) unaccounted_s: f64,
    /// The same time by span, the largest first.
    pub(crate) spans: Vec<SpanTime>,
}

/// The spans of one name in one bucket.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "OfSpan")]
pub(crate) struct SpanTime {
    pub(crate) name: String,
    pub(crate) bucket: String,
    /// How many there were. A span that was exported twice counts once.
    pub(crate) count: u64,
    /// Their seconds, less those that went to other spans.
    pub(crate) time_s: f64,
}

/// Calls `each` with every stretch of time that goes to a bucket: its bucket, start and end.
pub(crate) fn account(
    spans: &Spans,
    process: &Process,
    each: impl FnMut(&str, u64, u64),
) -> RankTime {
    let order = order(spans, process);
    let mut totals = BTreeMap::<(&str, &str), (u64, u64)>::new();
    for (&at, time) in order.iter().zip(shares(spans, process, &order, each)) {
        let (count, total) = totals.entry(label(spans, &spans.all[at])).or_default();
        (*count, *total) = (*count + 1, *total + time);
    }
    let mut buckets = BTreeMap::from(BUCKETS.map(|name| (name, 0)));
    for ((_, bucket), (_, time)) in &totals {
        *buckets.entry(bucket).or_default() += time;
    }
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|(_, (_, time))| Reverse(*time));

    let wall = process.last - process.first;
    let of_bucket = |(name, time): (&str, _)| (name.to_owned(), seconds(time));
    let of_span = |((name, bucket), (count, time)): ((&str, &str), _)| SpanTime {
        name: name.to_owned(),
        bucket: bucket.to_owned(),
        count,
        time_s: seconds(time),
    };
    RankTime {
        rank: process.rank.clone(),
        process: process.name.clone(),
        wall_s: seconds(wall),
        unaccounted_s: seconds(wall - buckets.values().sum::<u64>()),
        buckets: buckets.into_iter().map(of_bucket).collect(),
        spans: totals.into_iter().map(of_span).collect(),
    }
}

/// A span's name and bucket.
fn label<'a>(spans: &'a Spans, span: &Span) -> (&'a str, &'a str) {
    (spans.text(span.name), spans.bucket(span).unwrap_or(""))
}

/// The spans that have a bucket. Where two overlap, the later in this order gets the time: the span
/// that started last, else the shorter span, else the child.
fn order(spans: &Spans, process: &Process) -> Vec<usize> {
    let own = process.spans.iter().map(|&at| at as usize);
    let mut order = Vec::from_iter(own.filter(|&at| spans.all[at].bucket.is_some()));
    let times = |at: usize| (spans.all[at].start, spans.all[at].end);
    for tie in order.chunk_by_mut(|&one, &next| times(one) == times(next)) {
        tie.sort_by_cached_key(|&at| (spans.ancestors(at).count(), label(spans, &spans.all[at])));
    }
    order
}

/// Each span's time. An idle span pauses its ancestors, and no other spans. Each moment goes to the
/// last span in `order` that is working, or else to the last idle span.
fn shares(
    all: &Spans,
    process: &Process,
    order: &[usize],
    mut each: impl FnMut(&str, u64, u64),
) -> Vec<u64> {
    let spans = Vec::from_iter(order.iter().map(|&at| &all.all[at]));
    let places: HashMap<usize, usize> = order.iter().copied().zip(0..).collect();
    let waits = |at: usize| process.shows_nesting && all.is_idle(spans[at]);

    // At one instant, the starts come first.
    let edges = |(at, span): (usize, &&Span)| [(span.start, false, at), (span.end, true, at)];
    let mut edges: Vec<_> = spans.iter().enumerate().flat_map(edges).collect();
    edges.sort_unstable();
    // Each span is held once while it is not open, and once more for each open wait inside it.
    let (mut shares, mut holds) = (vec![0; spans.len()], vec![1_i64; spans.len()]);
    let (mut free, mut before) = (BTreeSet::<(bool, usize)>::new(), 0);
    for (now, is_end, at) in edges {
        if let Some(&(_, last)) = free.last().filter(|_| now > before) {
            shares[last] += now - before;
            each(label(all, spans[last]).1, before, now);
        }
        before = now;
        let ancestors = all.ancestors(order[at]).take_while(|_| waits(at));
        let ancestors = ancestors.filter_map(|one| places.get(&one).copied());
        let held_up = ancestors
            .filter(|&one| !waits(one))
            .map(|one| (one, !is_end));
        for (one, is_held) in held_up.chain([(at, is_end)]) {
            holds[one] += if is_held { 1 } else { -1 };
            match holds[one] {
                0 => free.insert((!waits(one), one)),
                _ => free.remove(&(!waits(one), one)),
            };
        }
    }
    shares
}
