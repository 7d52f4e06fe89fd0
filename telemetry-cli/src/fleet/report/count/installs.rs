//! How many use it: the marks of each day, week and month.

use std::collections::BTreeMap;

use crate::fleet::day::Day;
use crate::fleet::report::answer::Installs;
use crate::fleet::report::keys::builtins::NEW;
use crate::fleet::report::read::sessions::Sessions;
use crate::fleet::report::select::group::{Cut, Group};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Length {
    Day,
    Week,
    Month,
}

/// A mark of a period is set once, by whichever run comes first. So a part of the fleet has only
/// the periods that are marked for that part.
pub(crate) fn by_period(group: &Group, sessions: &Sessions) -> Vec<Installs> {
    let is_whole_fleet = group.cut == Cut::Whole || !group.has_marked_values();
    if !is_whole_fleet && group.cut != Cut::Version {
        return Vec::new();
    }
    let mut days = BTreeMap::<(Length, Day), [u64; 2]>::new();
    for marks in &group.marks {
        let firsts = match is_whole_fleet {
            true => [marks.first.day, marks.first.week, marks.first.month],
            false => [false, marks.is_install(true), false],
        };
        let lengths = [Length::Day, Length::Week, Length::Month].into_iter();
        for (length, _) in lengths.zip(firsts).filter(|(_, is_first)| *is_first) {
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
                of: ["days", "weeks", "months"][length as usize],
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
fn period(length: Length, day: Day) -> (u32, String) {
    let date = day.date();
    match length {
        Length::Day => (day.0, day.to_string()),
        Length::Week => (day.thursday().0 / 7, day.week()),
        Length::Month => (
            date.year() as u32 * 12 + date.month() as u32,
            date.strftime("%Y-%m").to_string(),
        ),
    }
}
