//! Does the last release fail more often than the one before?

use std::collections::BTreeMap;

use semver::Version;

use super::intervals::{Estimate, difference};
use crate::fleet::day::Day;
use crate::fleet::report::answer::{Failure, LastRelease, Ratio, Unit};
use crate::fleet::report::keys::builtins::{Builtin, ERROR, LOST, PANIC, PANICKED};
use crate::fleet::report::keys::columns::ValueId;
use crate::fleet::report::read::marks::Mark;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::{Cut, Group};

pub(crate) const FAILURES: [(ValueId, &str); 4] = [
    (ERROR, "ended with an error"),
    (PANIC, "ended in a panic"),
    (PANICKED, "had a panic, survived or not"),
    (LOST, "were killed, crashed or rebooted"),
];

pub(crate) type Release<'a> = (Version, Group<'a>);

/// The last two releases. A few who try a candidate must not hide the comparison that most are
/// waiting for, so small releases and pre-releases count only where there are no others.
pub(crate) fn last_two<'a, 'b>(
    releases: &'a [Release<'b>],
    counting: Counting,
) -> Option<[&'a Release<'b>; 2]> {
    let large = Vec::from_iter(releases.iter().filter(|(_, one)| counting.admits(one)));
    let stable = Vec::from_iter(large.iter().copied().filter(|(one, _)| one.pre.is_empty()));
    let lists = [stable, large, releases.iter().collect()];
    lists.iter().find_map(|list| list.last_chunk().copied())
}

/// `None` if one of the two does not say how its runs end.
pub(crate) fn compare(pair: [&Release; 2], counting: Counting) -> Option<LastRelease> {
    let [(before, old), (after, new)] = pair;
    let (old, new) = old.both(
        || ReleaseRuns::of(old, counting),
        || ReleaseRuns::of(new, counting),
    );
    let sides = [old, new];
    let has_marks = sides.iter().all(|side| !side.weeks.is_empty());
    // The app marks outcomes, but no install has the new release yet.
    let lacks_installs = !has_marks && !sides[0].weeks.is_empty() && sides[1].is_all_outside;
    let failure = |(at, (id, description)): (usize, (ValueId, &'static str))| {
        let runs = sides.each_ref().map(|side| side.runs(at));
        if runs.iter().any(|runs| runs.of == 0) {
            return None;
        }
        let units = sides.each_ref().map(|side| side.units(at));
        // A setup marks its outcomes, but not a panic that it survived.
        let is_marked = has_marks && (id != PANICKED || sides[0].unit == Unit::Installs);
        let low = |estimate: &dyn Fn(&ReleaseRuns) -> Estimate| {
            difference(estimate(&sides[0]), estimate(&sides[1]), FAILURES.len()).0
        };
        // Failures end first, so they crowd a young release's outcomes. Those who have not ended
        // may all end well.
        let rose_in_runs = |failed: &dyn Fn(&ReleaseRuns) -> u64| {
            let of_telling = |side: &ReleaseRuns| side.by_runs(at, failed(side));
            let of_all = |side: &ReleaseRuns| of_telling(side).diluted(side.part_that_tells(at));
            low(&of_all) > 0.0 && low(&of_telling) > 0.0
        };
        let rose_in_all_runs = rose_in_runs(&|side| side.failed_runs[at]);
        let rose = match is_marked {
            true => {
                let is_several = sides[1].weeks.values().any(|week| week.failed[at] > 1);
                // A week that has just begun, or a quiet one, must not erase an earlier week's rise.
                let rose_in = |week: &MarkedWeek| {
                    let estimate = Estimate {
                        share: week.failed[at] as f64 / week.all as f64,
                        draws: week.all as f64,
                    };
                    let intervals = FAILURES.len() * sides[1].weeks.len();
                    week.failed[at] > 1
                        && difference(sides[0].by_marks(at), estimate, intervals).0 > 0.0
                };
                (is_several && low(&|side| side.by_marks(at)) > 0.0)
                    || sides[1].weeks.values().any(rose_in)
            }
            false => !lacks_installs && rose_in_all_runs,
        };
        let rose_outside = !rose
            && (is_marked || lacks_installs)
            && rose_in_all_runs
            && rose_in_runs(&|side| side.failed_outside[at]);
        Some(Failure {
            key: counting.columns.column_of(id).key.clone(),
            value: counting.columns.value(id),
            description,
            runs,
            units: is_marked.then_some(units),
            rose,
            rose_outside,
        })
    };
    let failures = Vec::from_iter(FAILURES.into_iter().enumerate().filter_map(failure));
    (!failures.is_empty()).then(|| LastRelease {
        versions: [before, after].map(Version::to_string),
        unit: if has_marks {
            sides[0].unit
        } else {
            Unit::Deployments
        },
        failures,
    })
}

#[derive(Clone, Copy, Default)]
struct MarkedWeek {
    all: u64,
    failed: [u64; FAILURES.len()],
}

/// How the runs of one release went.
struct ReleaseRuns {
    /// What the release's marks count.
    unit: Unit,
    weeks: BTreeMap<Day, MarkedWeek>,
    failed_runs: [u64; FAILURES.len()],
    /// The failed runs outside any install.
    failed_outside: [u64; FAILURES.len()],
    is_all_outside: bool,
    /// The runs and the sessions that tell their outcome, and those that tell their panics.
    telling: [[u64; 2]; 2],
    sessions: f64,
    deployments: f64,
}

impl ReleaseRuns {
    fn of(group: &Group, counting: Counting) -> Self {
        let position = |id| FAILURES.iter().position(|(failure, _)| *failure == id);
        let (mut failed_runs, mut telling) = ([0_u64; FAILURES.len()], [[0_u64; 2]; 2]);
        let mut failed_outside = failed_runs;
        let columns = [Builtin::Outcome as usize, Builtin::Panicked as usize];
        for session in &group.sessions {
            let mut tells = [false; 2];
            session.log.runs(&group.days, |id, runs| {
                let column = counting.columns.seen(id).column;
                if let Some(key) = columns.iter().position(|one| *one == column) {
                    telling[key][0] = telling[key][0].saturating_add(runs);
                    telling[key][1] += u64::from(!std::mem::replace(&mut tells[key], true));
                }
                if let Some(at) = position(id) {
                    failed_runs[at] = failed_runs[at].saturating_add(runs);
                    let outside = if session.is_in_install { 0 } else { runs };
                    failed_outside[at] = failed_outside[at].saturating_add(outside);
                }
            });
        }
        let unit = match group.cut {
            Cut::Whole | Cut::Version => Unit::Installs,
            _ => Unit::Setups,
        };
        let is_usable = group.cut != Cut::Run && !group.is_by_outcome;
        let mut weeks = BTreeMap::<Day, MarkedWeek>::new();
        for marks in group.marks.iter().filter(|one| is_usable && !one.is_old) {
            let week = weeks.entry(marks.day.thursday()).or_default();
            week.all += u64::from(group.is_unit(marks, unit));
            let fail = |id| position(id).into_iter().for_each(|at| week.failed[at] += 1);
            let value = |mark| match mark {
                Mark::Value(id) | Mark::FirstValue(id) => Some(id),
                Mark::Key(_) => None,
            };
            let values = marks.values(&counting.sessions.mark_lists, true);
            match unit {
                Unit::Installs => values.filter_map(value).for_each(fail),
                _ => marks.setup_outcomes().for_each(fail),
            }
        }
        weeks.retain(|_, week| week.all > 0);
        Self {
            unit,
            weeks,
            failed_runs,
            failed_outside,
            is_all_outside: group.sessions.iter().all(|one| !one.is_in_install),
            telling,
            sessions: group.sessions.len() as f64,
            deployments: group.deployments().count() as f64,
        }
    }

    fn telling(&self, at: usize) -> [u64; 2] {
        self.telling[usize::from(FAILURES[at].0 == PANICKED)]
    }

    fn part_that_tells(&self, at: usize) -> f64 {
        self.telling(at)[1] as f64 / self.sessions
    }

    fn runs(&self, at: usize) -> Ratio {
        Ratio::new(self.failed_runs[at], self.telling(at)[0])
    }

    fn units(&self, at: usize) -> Ratio {
        let sum = |part: &dyn Fn(&MarkedWeek) -> u64| self.weeks.values().map(part).sum();
        Ratio::new(sum(&|week| week.failed[at]), sum(&|week| week.all))
    }

    /// The sessions of one deployment are no independent draws.
    fn by_runs(&self, at: usize, failed: u64) -> Estimate {
        Estimate {
            share: Ratio::new(failed, self.telling(at)[0]).share,
            draws: self.deployments * self.part_that_tells(at),
        }
    }

    /// An install counts again in each week, and only those of one week surely differ.
    fn by_marks(&self, at: usize) -> Estimate {
        Estimate {
            share: self.units(at).share,
            draws: self.weeks.values().map(|week| week.all).max().unwrap_or(0) as f64,
        }
    }
}
