//! A day in UTC.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::SystemTime;

use jiff::SignedDuration;
use jiff::civil::{Date, date};

const SECONDS: u32 = 86_400;
const FIRST: Date = date(1970, 1, 1);

/// Days since 1970. It shows as `2026-03-01`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Day(pub(crate) u32);

pub(crate) type Days = RangeInclusive<Day>;

impl Day {
    pub(crate) fn of(unix_seconds: u32) -> Self {
        Self(unix_seconds / SECONDS)
    }

    pub(crate) fn today() -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self::of(now.as_secs().try_into().unwrap_or(u32::MAX))
    }

    /// `None` for a day that the `time` of a report cannot have.
    pub(crate) fn of_date(date: Date) -> Option<Self> {
        let seconds = date.duration_since(FIRST).as_secs();
        seconds.try_into().ok().map(Self::of)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::of_date(Date::strptime("%F", text).ok()?)
    }

    pub(crate) fn date(self) -> Date {
        FIRST.saturating_add(SignedDuration::from_hours(24 * i64::from(self.0)))
    }

    /// The Thursday of its ISO week, which decides the week's year.
    pub(crate) fn thursday(self) -> Self {
        // The first day of 1970 was one.
        Self((self.0 + 3) / 7 * 7)
    }

    /// From the Monday of its ISO week to the Sunday.
    pub(crate) fn whole_week(self) -> Days {
        let Self(thursday) = self.thursday();
        Self(thursday.saturating_sub(3))..=Self(thursday + 3)
    }

    /// Its ISO week, as in `2026-W09`.
    pub(crate) fn week(self) -> String {
        self.date().strftime("%G-W%V").to_string()
    }
}

impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.date().fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_starts_on_monday_and_has_the_year_of_its_thursday() {
        for (day, week) in [
            ("1970-01-01", "1970-W01"),
            ("2024-12-30", "2025-W01"),
            ("2026-03-01", "2026-W09"),
            ("2026-03-02", "2026-W10"),
            ("2027-01-03", "2026-W53"),
            ("2106-02-07", "2106-W05"),
        ] {
            assert_eq!(Day::parse(day).unwrap().week(), week, "{day}");
        }
    }
}
