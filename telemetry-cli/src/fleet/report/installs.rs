//! How many use it: the marks of each day, week and month.

use std::collections::BTreeMap;

use super::answer::Installs;
use super::builtins::NEW;
use super::group::{Cut, Group};
use super::sessions::Sessions;
use crate::fleet::day::Day;

/// A mark of a period is set once, by whichever run comes first. So a part of the fleet has only
/// the periods that are marked for that part.
pub(super) fn by_period(group: &Group, sessions: &Sessions) -> Vec<Installs> {
    let is_whole_fleet = group.cut == Cut::Whole || !group.has_marked_values();
    if !is_whole_fleet && group.cut != Cut::Version {
        return Vec::new();
    }
    let mut days = BTreeMap::<(usize, Day), [u64; 2]>::new();
    for marks in &group.marks {
        let firsts = match is_whole_fleet {
            true => [marks.first.day, marks.first.week, marks.first.month],
            false => [false, marks.is_install(true), false],
        };
        for length in (0..3).filter(|length| firsts[*length]) {
            let [installs, new] = days.entry((length, marks.day)).or_default();
            *installs += 1;
            *new += u64::from(marks.age == Some(NEW));
        }
    }
    // A week or month of which only some days count would read as a fall.
    let (whole, late) = (&sessions.whole_days, sessions.incomplete_since);
    let first = *whole.start().max(group.days.start());
    let after = Day(whole.end().min(group.days.end()).0 + 1);
    let after = late.map_or(after, |late| late.min(after));
    let is_whole = |length, number| {
        let before = first.0.checked_sub(1).map(|day| period(length, Day(day)).0);
        before < Some(number) && number < period(length, after).0
    };
    let mut periods: Vec<Installs> = Vec::new();
    for ((length, day), [installs, new]) in days {
        let (number, period) = period(length, day);
        match periods.last_mut().filter(|last| last.period == period) {
            Some(last) => (last.installs, last.new) = (last.installs + installs, last.new + new),
            None => periods.push(Installs {
                of: ["days", "weeks", "months"][length],
                incomplete: !is_whole(length, number),
                period,
                installs,
                new,
                number,
            }),
        }
    }
    periods
}

/// The number and the name of a day's day, week or month.
fn period(length: usize, day: Day) -> (u32, String) {
    let date = day.to_string();
    let part = |digits: &str| digits.parse().unwrap_or(0);
    match length {
        0 => (day.0, date),
        1 => (day.thursday().0 / 7, day.week()),
        _ => (
            part(&date[..4]) * 12_u32 + part(&date[5..7]),
            date[..7].to_owned(),
        ),
    }
}
