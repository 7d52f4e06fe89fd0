//! Finds the processes that the others wait for, by the times of spans that have the same name.
//!
//! Totals cannot tell work from waiting: a slow process spends longer in one span, and the others
//! longer in another. The clock can. A slow process falls behind at some point of each step, and
//! at another point all are level again, because the others have waited.
//!
//! Nobody is named if over three quarters are slow, if there are fewer than five steps, or if the
//! nodes' clocks differ by a third of the delay.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Serialize;

use crate::jobs::read::otlp::Rank;
use crate::jobs::read::spans::{Span, Spans};
use crate::jobs::words::seconds;

/// The share of its time by which a straggler is behind.
const LEAST_LOSS: f64 = 0.05;
const LEAST_STEPS: usize = 5;
/// How many names of spans are compared. The names with the most time come first.
const NAMES: usize = 32;

const CANNOT_TELL: &str = "the spans cannot tell whether one process holds up the \
    others; that needs processes that repeat the same spans in step, and clocks that agree";
const NOBODY: &str = "no process is steadily behind the others";

#[derive(Serialize, JsonSchema)]
pub(super) struct Straggler {
    pub(super) rank: Rank,
    pub(super) process: String,
    /// The time that it loses against the others, over all steps.
    pub(super) lost_s: f64,
    /// The span in which it loses that time. Null if the time is lost outside the spans.
    pub(super) span: Option<String>,
}

/// A point that comes in each step: the start or the end of the spans of one name.
struct StepPoint {
    name: u32,
    is_end: bool,
    /// For each process that has about the usual number of these spans: the seconds at which it
    /// passes the point, and their mean. All lists have one length.
    times: BTreeMap<u32, (Vec<f64>, f64)>,
    /// A process that is early here, but not so early that it is an exception.
    leader: u32,
    /// The processes that seem a whole step behind the leader, as after a lost span. They are not
    /// compared at this point.
    lapped: BTreeSet<u32>,
}

/// How far one list of times is behind another, in seconds a step.
#[derive(Clone, Copy)]
struct Lag {
    mean: f64,
    /// The mean size of the lag, whichever list is behind.
    distance: f64,
    deviation: f64,
    steps: usize,
}

impl Lag {
    fn between(late: &[f64], early: &[f64]) -> Self {
        let steps = late.len().min(early.len());
        let lags = || late.iter().zip(early).map(|(late, early)| late - early);
        let average = |figure: &dyn Fn(f64) -> f64| lags().map(figure).sum::<f64>() / steps as f64;
        let mean = average(&|lag| lag);
        Self {
            mean,
            distance: average(&f64::abs),
            deviation: average(&|lag| (lag - mean).powi(2)).sqrt(),
            steps,
        }
    }

    /// Whether chance, or one long pause, cannot explain the lag. Few steps need a wider margin.
    fn is_steady(&self) -> bool {
        let steps = self.steps as f64;
        self.mean * steps.sqrt() > (4.0 + 30.0 / steps) * self.deviation
    }
}

impl StepPoint {
    /// The start and the end of these spans, if several processes repeat them.
    fn start_and_end(spans: &[&Span], origin: u64) -> Option<[Self; 2]> {
        let mut lists = BTreeMap::<u32, Vec<&Span>>::new();
        for span in spans {
            lists.entry(span.process).or_default().push(span);
        }
        let mut counts = Vec::from_iter(lists.values().map(Vec::len));
        counts.sort_unstable();
        let usual = counts[counts.len() / 2];
        lists.retain(|_, list| list.len().abs_diff(usual) <= 1 + usual / 20);
        let steps = lists.values().map(Vec::len).min()?;
        let point = |is_end: bool| {
            let time = |span: &&Span| seconds(if is_end { span.end } else { span.start } - origin);
            let times = BTreeMap::from_iter(lists.iter().map(|(&process, list)| {
                let times = Vec::from_iter(list[..steps].iter().map(time));
                let mean = times.iter().sum::<f64>() / steps as f64;
                (process, (times, mean))
            }));
            let mut order = Vec::from_iter(times.keys().copied());
            order.sort_by(|one, other| times[one].1.total_cmp(&times[other].1));
            let (name, leader) = (spans[0].name, order[(order.len() - 1) / 4]);
            Self {
                name,
                is_end,
                times,
                leader,
                lapped: BTreeSet::new(),
            }
        };
        let mut points =
            (lists.len() > 1 && steps >= LEAST_STEPS).then(|| [false, true].map(point))?;
        // After a lost span, a process's later spans would each seem a whole step late.
        let is_lapped = |process: &u32, leader: u32| {
            (1..steps).any(|next| {
                points.iter().all(|point| {
                    let (own, lead) = (&point.times[process].0, &point.times[&leader].0);
                    own[next - 1] - lead[next - 1] > (lead[next] - lead[next - 1]) / 2.0
                })
            })
        };
        let lapped = lists
            .keys()
            .filter(|process| points.iter().any(|point| is_lapped(process, point.leader)));
        let lapped = BTreeSet::from_iter(lapped.copied());
        for point in &mut points {
            point.lapped.clone_from(&lapped);
        }
        Some(points)
    }

    fn lag(&self, late: u32, early: u32) -> Option<Lag> {
        if self.lapped.contains(&late) || self.lapped.contains(&early) {
            return None;
        }
        let ((late, _), (early, _)) = (self.times.get(&late)?, self.times.get(&early)?);
        Some(Lag::between(late, early))
    }
}

enum Standing {
    KeepsUp,
    Unclear,
    /// The seconds lost, and the name of the span that lost them.
    Slow(f64, Option<u32>),
}

struct Steps {
    points: Vec<StepPoint>,
    /// For each process and name, the seconds outside children.
    self_time: Vec<HashMap<u32, f64>>,
}

/// The stragglers. If there are several processes and no straggler, a note says why.
pub(super) fn find(
    spans: &Spans,
    by_name: &[Vec<&Span>],
) -> (Vec<Straggler>, Option<&'static str>) {
    if spans.processes.len() < 2 {
        return (Vec::new(), None);
    }
    let points = by_name
        .iter()
        .filter_map(|list| StepPoint::start_and_end(list, spans.all[0].start));
    let mut steps = Steps {
        points: points.take(NAMES).flatten().collect(),
        self_time: vec![HashMap::new(); spans.processes.len()],
    };
    for span in &spans.all {
        *steps.self_time[span.process as usize]
            .entry(span.name)
            .or_default() += seconds(span.self_time);
    }
    let (mut slow, mut is_clear) = (Vec::new(), true);
    for process in 0..spans.processes.len() as u32 {
        match steps.standing(process) {
            Standing::KeepsUp => {}
            Standing::Unclear => is_clear = false,
            Standing::Slow(lost, span) => slow.push((spans.process(process), lost, span)),
        }
    }
    // If some process is slow inside a span, a process that is late between spans may only be waiting.
    let has_span = slow.iter().any(|(.., span)| span.is_some());
    let most = slow.iter().map(|&(_, lost, _)| lost).fold(0.0, f64::max);
    slow.retain(|(_, lost, span)| *lost > most / 3.0 && span.is_some() == has_span);
    slow.sort_by_key(|(process, ..)| (&process.rank, &process.name));
    let note = slow
        .is_empty()
        .then_some(if is_clear { NOBODY } else { CANNOT_TELL });
    let straggler = slow.into_iter().map(|(process, lost_s, span)| Straggler {
        rank: process.rank.clone(),
        process: process.name.clone(),
        lost_s,
        span: span.map(|name| spans.text(name).to_owned()),
    });
    (straggler.collect(), note)
}

impl Steps {
    fn standing(&self, process: u32) -> Standing {
        let points = || self.points.iter();
        let lags = points().filter_map(|point| Some((point, point.lag(process, point.leader)?)));
        let lags = Vec::from_iter(lags);
        if lags.is_empty() {
            return Standing::Unclear;
        }
        let steady = lags.iter().filter(|(_, lag)| lag.is_steady());
        let worst = steady.max_by(|one, other| one.1.mean.total_cmp(&other.1.mean));
        let Some(&(point, late)) = worst else {
            return Standing::KeepsUp;
        };
        let (leader, times) = (point.leader, &point.times[&process].0);
        let least = LEAST_LOSS * (times[times.len() - 1] - times[0]);
        if late.mean * late.steps as f64 <= least {
            return Standing::KeepsUp;
        }

        // A process that is never level with the leader is not waited for, or has another clock.
        let lags = Vec::from_iter(points().filter_map(|point| point.lag(process, leader)));
        let level = lags.iter().filter(|lag| lag.distance < late.mean / 3.0);
        let Some(steps) = level.clone().map(|lag| lag.steps.min(late.steps)).max() else {
            return Standing::Unclear;
        };
        // Processes leave a wait more evenly than they enter it. If these two keep step best while
        // they seem far apart, their clocks differ. And the stages of a pipeline take turns to lead.
        let evenness = level.map(|lag| lag.deviation).fold(f64::MAX, f64::min);
        let is_odd = |lag: &Lag| {
            lag.mean < -late.mean / 2.0
                || lag.mean > late.mean / 2.0 && lag.deviation < evenness / 3.0 - 1e-6
        };
        if lags.iter().any(is_odd) {
            return Standing::Unclear;
        }

        let lost = late.mean * steps as f64;
        let names = self.self_time[process as usize].keys();
        let excesses = names.map(|&name| (self.excess(process, leader, name), name));
        let cause =
            excesses.max_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
        match cause.filter(|(excess, _)| *excess > lost / 3.0) {
            _ if lost <= least => Standing::KeepsUp,
            Some((_, name)) if self.is_wait(process, leader, name, late.mean) => Standing::Unclear,
            Some((excess, name)) => Standing::Slow(excess.min(lost), Some(name)),
            None => Standing::Slow(lost, None),
        }
    }

    fn excess(&self, process: u32, leader: u32, name: u32) -> f64 {
        let time = |process: u32| self.self_time[process as usize].get(&name).unwrap_or(&0.0);
        time(process) - time(leader)
    }

    /// Whether these spans are waits for a third process. That may be a slower process of the same
    /// group, which spends little time in these spans, or an earlier stage, whose times they follow.
    fn is_wait(&self, process: u32, leader: u32, name: u32, late: f64) -> bool {
        let mut own = self.points.iter().filter(|point| point.name == name);
        let mut next = || own.next()?.times.get(&process);
        let (Some((starts, _)), Some((ends, mean))) = (next(), next()) else {
            return false;
        };
        let spread = Lag::between(ends, starts).deviation;
        let excess = self.excess(process, leader, name);
        let ends_them = |point: &StepPoint, other: u32, times: &[f64]| {
            let lag = Lag::between(ends, times);
            // If the two processes are level here, the other process may be the follower.
            let is_level = || {
                point
                    .lag(process, other)
                    .is_some_and(|lag| lag.distance < late / 3.0)
            };
            lag.distance < late / 3.0
                && match point.name == name {
                    true => self.excess(other, leader, name) < excess / 2.0,
                    false => lag.deviation < spread / 2.0 && !is_level(),
                }
        };
        self.points
            .iter()
            .filter(|point| point.is_end)
            .any(|point| {
                let mut near = point.times.iter().filter(|(other, passages)| {
                    **other != process && (mean - passages.1).abs() < late / 3.0
                });
                near.any(|(&other, (times, _))| ends_them(point, other, times))
            })
    }
}
