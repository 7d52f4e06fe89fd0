//! A day in UTC.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};

const SECONDS: u32 = 86_400;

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

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let midnight = humantime::parse_rfc3339(&format!("{text}T00:00:00Z")).ok()?;
        let seconds = midnight.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        seconds.as_secs().try_into().ok().map(Self::of)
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
        let thursday = self.thursday();
        let year = &thursday.to_string()[.."2026".len()];
        let new_year = Self::parse(&format!("{year}-01-01")).unwrap_or(thursday);
        format!("{year}-W{:02}", (thursday.0 - new_year.0) / 7 + 1)
    }
}

impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let midnight = SystemTime::UNIX_EPOCH + Duration::from_secs(SECONDS.into()) * self.0;
        let time = humantime::format_rfc3339_seconds(midnight).to_string();
        formatter.write_str(&time[.."2026-03-01".len()])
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
