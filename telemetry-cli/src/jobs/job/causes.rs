//! Finds the spans that took a slow request's time.
//!
//! A span is suspect for the time that it took beyond the usual: because it seldom runs during a
//! fast request, because it ran much longer than others of its name, or because the request stood
//! still just then.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use crate::jobs::read::rows::Request;
use crate::jobs::read::spans::{Span, Spans};

const SLOWEST: usize = 5;
const CAUSES: usize = 4;
/// How many fast requests show which spans are usual.
const SAMPLED: usize = 101;
/// How far a row's times may be from those of its span, in nanoseconds.
const CLOCK_SLACK: u64 = 2_000_000;

#[derive(Serialize, JsonSchema)]
pub(super) struct Slow {
    #[serde(flatten)]
    pub(super) request: Request,
    /// Its output tokens over those of the median `ok` request. Null if that made none.
    pub(super) tokens_ratio: Option<f64>,
    /// The likeliest first. They ran at the same time as the request, which does not prove that
    /// they delayed it.
    pub(super) causes: Vec<Cause>,
}

/// The spans of one name that ran during a request.
#[derive(Serialize, JsonSchema)]
pub(super) struct Cause {
    pub(super) name: String,
    /// Whether they are inside the request's own span.
    pub(super) own: bool,
    /// The process of the one that is furthest beyond the usual. Null if the job has only one process.
    pub(super) process: Option<String>,
    pub(super) count: u64,
    /// The request's time in which one of them was open.
    pub(super) time_s: f64,
    /// The part of that time which is beyond the usual.
    pub(super) extra_s: f64,
}

/// The time in which at least one of some spans was open.
#[derive(Default)]
struct OpenTime(Vec<Stretch>);

struct Stretch {
    start: u64,
    end: u64,
    /// The length of all earlier stretches.
    before: u64,
}

impl OpenTime {
    /// Spans must be added in the order of their starts.
    fn add(&mut self, start: u64, end: u64) {
        let before = self.until(start);
        match self.0.last_mut() {
            Some(last) if start <= last.end => last.end = last.end.max(end),
            _ => self.0.push(Stretch { start, end, before }),
        }
    }

    fn until(&self, time: u64) -> u64 {
        match &self.0[..self.0.partition_point(|stretch| stretch.start < time)] {
            [.., last] => last.before + (last.end.min(time) - last.start),
            [] => 0,
        }
    }

    fn within(&self, (from, to): (u64, u64)) -> u64 {
        self.until(to) - self.until(from)
    }

    fn overlap(&self, other: &Self) -> u64 {
        let within = |stretch: &Stretch| other.within((stretch.start, stretch.end));
        self.0.iter().map(within).sum()
    }
}

/// The spans that have one name.
struct SpansOfName {
    waits: bool,
    /// The median of [`Span::self_time`] in each process.
    usual: HashMap<u32, u64>,
    open: OpenTime,
}

impl SpansOfName {
    fn of(spans: &Spans, list: &[&Span]) -> Self {
        let mut open = OpenTime::default();
        list.iter().for_each(|span| open.add(span.start, span.end));
        let mut times = Vec::from_iter(list.iter().map(|span| (span.process, span.self_time)));
        times.sort_unstable();
        let medians = times
            .chunk_by(|one, next| one.0 == next.0)
            .map(|times| times[(times.len() - 1) / 2]);
        Self {
            waits: spans.is_idle(list[0]),
            usual: medians.collect(),
            open,
        }
    }
}

/// What the faster half of the requests is like.
struct Baseline<'a> {
    spans: &'a Spans,
    names: HashMap<u32, SpansOfName>,
    /// The arrival and end of each fast request, by arrival.
    windows: Vec<(u64, u64)>,
    /// The median time of the `ok` requests, or 0 if there are none to compare with.
    length: u64,
    shares: HashMap<u32, f64>,
}

impl Baseline<'_> {
    /// The median share of a fast request's time in which a span of this name is open.
    fn share(&mut self, name: u32) -> f64 {
        *self.shares.entry(name).or_insert_with(|| {
            let open = &self.names[&name].open;
            let share = |&(from, to): &(u64, u64)| {
                open.within((from, to)) as f64 / (to - from).max(1) as f64
            };
            let step = self.windows.len().div_ceil(SAMPLED).max(1);
            let mut shares = Vec::from_iter(self.windows.iter().step_by(step).map(share));
            shares.sort_by(f64::total_cmp);
            shares.get(shares.len() / 2).copied().unwrap_or(0.0)
        })
    }

    /// Whether a whole fast request ran while this span was open.
    fn has_fast_request_inside(&self, span: &Span) -> bool {
        let later = &self.windows[self.windows.partition_point(|(from, _)| *from < span.start)..];
        let mut begun = later.iter().take_while(|(from, _)| *from < span.end);
        begun.any(|(_, to)| *to <= span.end)
    }
}

/// The spans of one name that ran during a slow request. Sums are of nanoseconds within the request.
#[derive(Default)]
struct Suspects {
    count: u64,
    /// Whether one of these spans is part of any request.
    in_request: bool,
    open: OpenTime,
    overlap: f64,
    /// The time outside children.
    self_time: f64,
    /// The part of `alone` that is beyond the name's median.
    late: f64,
    /// For the span that is furthest beyond its median: the excess, the time outside children, and
    /// the process.
    worst: (u64, u64, u32),
}

pub(super) fn slowest(requests: &[Request], spans: &Spans, by_name: &[Vec<&Span>]) -> Vec<Slow> {
    let mut requests = Vec::from_iter(requests);
    requests.sort_unstable_by(|one, other| other.total_s.total_cmp(&one.total_s));
    // A request that was turned away at once shows nothing of what is usual.
    let ok = requests.iter().filter(|request| request.is_ok());
    let mut tokens = Vec::from_iter(ok.clone().map(|request| request.tokens_out));
    tokens.sort_unstable();
    let tokens = tokens
        .get(tokens.len().saturating_sub(1) / 2)
        .filter(|tokens| **tokens > 0);
    let mut served = Vec::from_iter(ok.map(|request| request.window()));
    let mut windows = served.split_off(served.len().div_ceil(2));
    let length = windows.first().map_or(0, |(from, to)| to - from);
    windows.sort_unstable();
    let name = |list: &Vec<&Span>| (list[0].name, SpansOfName::of(spans, list));
    let mut usual = Baseline {
        spans,
        names: by_name.iter().map(name).collect(),
        windows,
        length,
        shares: HashMap::new(),
    };
    let explain = |request: &Request| {
        let tokens_ratio = tokens.map(|median| request.tokens_out as f64 / *median as f64);
        let causes = causes(request, tokens_ratio.unwrap_or(1.0), &mut usual);
        Slow {
            request: request.clone(),
            tokens_ratio,
            causes,
        }
    };
    requests.into_iter().take(SLOWEST).map(explain).collect()
}

/// The span whose times are nearest to the request's: in its trace, or else by the clock alone.
fn own_span((from, to): (u64, u64), trace: u64, usual: &mut Baseline) -> Option<usize> {
    let all = usual.spans.all.iter().enumerate();
    let slack = CLOCK_SLACK + (to - from) / 20;
    let gap = |span: &Span| u64::saturating_add(span.start.abs_diff(from), span.end.abs_diff(to));
    // The request's own span may be lost, and a shorter child must not be taken for it.
    let covers_request = |span: &Span| {
        span.start.saturating_sub(from) <= slack && to.saturating_sub(span.end) <= slack
    };
    let in_trace = all
        .clone()
        .filter(|(_, span)| span.trace == trace && covers_request(span));
    let nearest = in_trace.min_by_key(|(_, span)| gap(span)).or_else(|| {
        // A stall can be nearly as long as the request, but fast requests have none.
        let near = all.filter(|(_, span)| gap(span) <= slack);
        near.filter(|(_, span)| gap(span) <= CLOCK_SLACK || usual.share(span.name) > 0.5)
            .min_by_key(|(_, span)| gap(span))
    });
    nearest.map(|(at, _)| at)
}

fn causes(request: &Request, tokens_ratio: f64, usual: &mut Baseline) -> Vec<Cause> {
    let (spans, trace) = (usual.spans, request.trace());
    let window @ (from, to) = request.window();
    let root = own_span(window, trace, usual);
    let request_name = root.map(|root| spans.all[root].name);
    let during = spans.all.iter().enumerate();
    let during =
        during.filter(|(at, span)| span.start.max(from) < span.end.min(to) && Some(*at) != root);
    let is_own = |at: usize| match root {
        Some(root) => spans.ancestors(at).any(|ancestor| ancestor == root),
        None => spans.all[at].trace == trace,
    };
    let during = Vec::from_iter(during.map(|(at, span)| (at, span, is_own(at))));
    let own = during.iter().filter(|&&(.., is_own)| is_own);
    let own = Vec::from_iter(own.map(|&(_, span, _)| span));
    // The request moves on while one of its own spans does no more than its usual work.
    let mut moving = OpenTime::default();
    for span in own.iter().filter(|span| span.self_time > span.length() / 2) {
        let name = &usual.names[&span.name];
        if !name.waits && span.self_time / 3 <= name.usual[&span.process] {
            moving.add(span.start, span.end);
        }
    }
    // A wait in another process matters only if the request's work goes on there when it ends.
    let is_waited_for = |wait: &Span| {
        let follows = |span: &&Span| {
            span.process == wait.process && span.start.abs_diff(wait.end) <= CLOCK_SLACK
        };
        root.is_none_or(|root| spans.all[root].process == wait.process) || own.iter().any(follows)
    };

    let mut found = BTreeMap::<(u32, bool), Suspects>::new();
    for (at, span, is_own) in during {
        let (start, end, duration) = (span.start.max(from), span.end.min(to), span.length());
        let is_background = duration > to - from && usual.has_fast_request_inside(span);
        if !is_own && (is_background || spans.is_idle(span) && !is_waited_for(span)) {
            continue;
        }
        let suspects = found.entry((span.name, is_own)).or_default();
        let overlap = (end - start) as f64;
        let median = usual.names[&span.name].usual[&span.process];
        suspects.count += 1;
        suspects.in_request |= spans
            .ancestors(at)
            .any(|ancestor| Some(spans.all[ancestor].name) == request_name);
        suspects.open.add(start, end);
        suspects.overlap += overlap;
        suspects.self_time += span.self_time as f64 * overlap / duration as f64;
        let beyond = span.self_time.saturating_sub(median);
        suspects.worst = suspects.worst.max((beyond, span.self_time, span.process));
        if span.self_time > median.saturating_add(median / 2) {
            suspects.late += (span.self_time - median) as f64 * overlap / duration as f64;
        }
    }

    let length = (to - from) as f64;
    let scored = found.iter().map(|(&(name, own), suspects)| {
        let (share, of_name) = (usual.share(name), &usual.names[&name]);
        let time = suspects.open.within(window) as f64;
        // A request that makes more tokens meets more of the other requests, and is not their victim.
        let is_of_request = suspects.in_request && !own || Some(name) == request_name;
        let scale = if is_of_request { tokens_ratio } else { 1.0 };
        let expected = usual.length as f64 * scale.max(1.0);
        // A parent is not blamed for the time that its children took.
        let more_often = (time - share * length).max(0.0) * suspects.self_time / suspects.overlap;
        let mut extra = more_often
            .max(suspects.late)
            .min(time)
            .min((length - expected).max(0.0));
        // A stall that every request meets is usual, but the request stands still just while it lasts.
        let moved = suspects.open.overlap(&moving);
        let is_stall = !own
            && !is_of_request
            && !of_name.waits
            && suspects.count <= 2
            && !moving.0.is_empty()
            && (moved as f64) < time / 5.0;
        if is_stall {
            extra = extra.max((time - moved as f64) * suspects.self_time / suspects.overlap);
        }
        let (_, longest, process) = suspects.worst;
        // A stall stretches the work that it interrupts, and the waits and requests behind that work.
        let weight = match (share == 0.0, of_name.waits) {
            _ if Some(name) == request_name => 0.3,
            _ if is_stall => 1.0,
            (true, true) if own => 0.5,
            (true, true) if suspects.in_request => 0.3,
            (true, _) if longest > to - from => 0.8,
            (true, _) => 1.0,
            // If two spans were stretched alike, the usually shorter span is nearer the cause.
            (false, false) => {
                0.7 - 0.2 * (of_name.usual[&process] as f64 / longest as f64).min(1.0)
            }
            (false, true) if own || suspects.in_request => 0.3,
            // The request waited for another process to wake up.
            (false, true) => 0.4,
        };
        let cause = Cause {
            name: spans.text(name).to_owned(),
            own,
            process: (spans.processes.len() > 1).then(|| spans.process(process).name.clone()),
            count: suspects.count,
            time_s: time / 1e9,
            extra_s: extra / 1e9,
        };
        (extra * weight, cause)
    });
    let matters = |(_, cause): &(f64, Cause)| {
        let time_s = if cause.own {
            cause.time_s
        } else {
            cause.extra_s
        };
        time_s * 1e9 >= length / 20.0
    };
    let mut scored = Vec::from_iter(scored.filter(matters));
    scored.sort_by(|(one, a), (other, b)| other.total_cmp(one).then(b.time_s.total_cmp(&a.time_s)));
    scored.truncate(CAUSES);
    scored.into_iter().map(|(_, cause)| cause).collect()
}
