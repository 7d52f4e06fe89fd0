//! The figures behind the page's questions: by release, by week, and how far shares moved.

use std::collections::BTreeMap;

use serde_json::Value;

use super::failures::Release;
use super::intervals::{self, Estimate};
use crate::fleet::day::Day;
use crate::fleet::report::answer::{Comparison, Distribution, Move, Section, Unit};
use crate::fleet::report::count::counts::{Counts, Folds};
use crate::fleet::report::count::distributions::Figures;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::Group;
use crate::fleet::report::select::split;

/// The weeks and releases are limited, to bound the page's size.
const MAX_WEEKS: u32 = 26;
const MAX_RELEASES: usize = 8;

pub(crate) struct Trends {
    /// The latest weeks, in order.
    pub(crate) weeks: Vec<Step>,
    /// The newest releases, in order.
    pub(crate) releases: Vec<Step>,
    /// The first third of the weeks, and the last.
    pub(crate) over_time: Option<Comparison>,
}

/// A week or a release. It folds the same values as the whole fleet does.
pub(crate) struct Step {
    pub(crate) name: String,
    pub(crate) keys: Vec<Distribution>,
}

impl Trends {
    pub(crate) fn of(all: &Group, releases: &[Release], folds: &Folds, counting: Counting) -> Self {
        let weeks = latest_weeks(all);
        let step = |name, group| Step {
            name,
            keys: keys(group, folds, counting),
        };
        let newest = &releases[releases.len().saturating_sub(MAX_RELEASES)..];
        Self {
            over_time: first_and_last(all, &weeks, folds, counting),
            weeks: Vec::from_iter(weeks.iter().map(|(day, group)| step(day.week(), group))),
            releases: Vec::from_iter(newest.iter().map(|(one, all)| step(one.to_string(), all))),
        }
    }
}

/// Every week of the half year with the most sessions, or of the latest half year if that has at
/// least a tenth as many. A few wrong clocks in the future must not push the real weeks out.
fn latest_weeks<'a>(all: &Group<'a>) -> Vec<(Day, Group<'a>)> {
    let mut weeks = Vec::from_iter(split::by_week(all));
    let span = |last: Day| Day(last.0.saturating_sub(7 * (MAX_WEEKS - 1)))..=last;
    let size = |last: Day| -> usize {
        let within = weeks.iter().filter(|(day, _)| span(last).contains(day));
        within.map(|(_, group)| group.sessions.len()).sum()
    };
    let mut ends = weeks.iter().map(|(day, _)| *day);
    let largest = ends.clone().map(size).max().unwrap_or(0);
    let Some(last) = ends.rfind(|last| size(*last) * 10 >= largest) else {
        return weeks;
    };
    weeks.retain(|(day, _)| span(last).contains(day));
    for (at, day) in (weeks[0].0.0..last.0).step_by(7).enumerate() {
        if weeks[at].0 != Day(day) {
            weeks.insert(at, (Day(day), all.empty_part()));
        }
    }
    weeks
}

fn first_and_last(
    all: &Group,
    weeks: &[(Day, Group)],
    folds: &Folds,
    counting: Counting,
) -> Option<Comparison> {
    let third = weeks.len().div_ceil(3);
    let last = weeks.len().checked_sub(1).filter(|last| *last > 0)?;
    let [(first_name, first), (last_name, last)] = [(0, third - 1), (weeks.len() - third, last)]
        .map(|(from, to)| {
            let (from, to) = (weeks[from].0, weeks[to].0);
            let mut names = vec![from.week(), to.week()];
            names.dedup();
            let days = *from.whole_week().start()..=*to.whole_week().end();
            (names.join(" to "), all.within(&days))
        });
    let sides = [(first_name, &first), (last_name, &last)];
    Some(compare(sides, folds, counting))
}

pub(crate) fn compare(
    sides: [(String, &Group); 2],
    folds: &Folds,
    counting: Counting,
) -> Comparison {
    let weeks = sides
        .each_ref()
        .map(|(_, group)| group.weeks(counting.unit));
    let (unit, weeks) = match weeks.iter().any(BTreeMap::is_empty) {
        true => (Unit::Deployments, Default::default()),
        false => (counting.unit, weeks),
    };
    let counting = Counting { unit, ..counting };
    let [old_unfinished, new_unfinished] =
        [0, 1].map(|at| unfinished_part(sides[at].1, &weeks[at], counting));
    let unfinished = (new_unfinished - old_unfinished).max(0.0);
    let [
        (old_units, old_keys, old_draws),
        (new_units, new_keys, new_draws),
    ] = [0, 1].map(|at| {
        let (group, weeks) = (sides[at].1, &weeks[at]);
        let mut marked = group.empty_part();
        // Counting the sessions would take most of the time, and they add nothing to marked units.
        let counted = if unit.is_marked() {
            marked.marks.clone_from(&group.marks);
            &marked
        } else {
            group
        };
        let mut keys = keys(counted, folds, counting);
        // The other sections repeat the config, or are no choice of a user.
        let sections = [Section::Config, Section::Items, Section::System];
        keys.retain(|key| sections.contains(&key.section) && key.base() > 0);
        // An install counts again in each week, and only those of one week surely differ.
        let (units, draws) = match weeks.values().max() {
            Some(busiest) => (weeks.values().sum(), *busiest as f64),
            None => {
                let deployments = group.deployments().count();
                (deployments as u64, deployments as f64)
            }
        };
        (units, keys, draws)
    });
    let mut pairs = Vec::new();
    for new in &new_keys {
        // Where installs mark a list by item, its whole values are of setups.
        let old = Distribution::find(&old_keys, new.section, &new.key);
        let Some(old) = old.filter(|old| old.unit == unit && new.unit == unit) else {
            continue;
        };
        let gone = old
            .values
            .iter()
            .filter(|one| new.share_of(&one.value).is_none());
        pairs.extend(
            new.values
                .iter()
                .chain(gone)
                .map(|one| (old, new, &one.value)),
        );
    }
    let to_move = |&(old, new, value): &(&Distribution, &Distribution, &Value)| {
        let sides = [(old, old_draws, old_units), (new, new_draws, new_units)];
        let [before, after] = sides.map(|(key, draws, units)| Estimate {
            share: key.share_of(value).map_or(0.0, |share| share.share),
            draws: draws * key.base() as f64 / units as f64,
        });
        let (low, high) = intervals::difference(before, after, pairs.len());
        // An install is in a week's base from its first report, but may use a setting only later.
        let still_to_come = match new.section {
            Section::System => 0.0,
            _ => before.share * unfinished,
        };
        Move {
            section: new.section,
            key: new.key.clone(),
            value: value.clone(),
            before: before.share,
            after: after.share,
            low,
            high: high + still_to_come,
        }
    };
    let size = |one: &Move| (one.after - one.before).abs();
    let mut moves = Vec::from_iter(pairs.iter().map(to_move).filter(|one| size(one) > 0.0));
    moves.sort_by(|one, other| size(other).total_cmp(&size(one)));
    let is_clear = |one: &Move| one.low > 0.0 || one.high < 0.0;
    let (moves, noise) = moves.into_iter().partition(is_clear);
    Comparison {
        names: sides.map(|(name, _)| name),
        unit,
        units: [old_units, new_units],
        moves,
        is_unfinished: unfinished > 0.0,
        noise,
    }
}

/// The part of a group's installs or setups whose week goes on past the days that count.
fn unfinished_part(group: &Group, weeks: &BTreeMap<Day, u64>, counting: Counting) -> f64 {
    let last_day = counting.sessions.whole_days.end().min(group.days.end());
    let (mut unfinished, mut all) = (0, 0);
    for (week, units) in weeks {
        unfinished += units * u64::from(week.whole_week().end() > last_day);
        all += units;
    }
    unfinished as f64 / all.max(1) as f64
}

fn keys(group: &Group, folds: &Folds, counting: Counting) -> Vec<Distribution> {
    let counts = Counts::of(group, counting);
    Figures::new(group, &counts, folds, counting).distributions()
}
