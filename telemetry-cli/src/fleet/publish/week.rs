//! An ISO week, and the file that is published of it.

use std::collections::BTreeMap;
use std::{fmt, iter};

use jiff::civil::{ISOWeekDate, Weekday};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fleet::day::Day;

/// Above this ε, the noise hides little.
pub(super) const STRONG_EPSILON: f64 = 3.0;

/// It shows as `2026-W10`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Week {
    thursday: Day,
}

/// What `telemetry publish` says of one week. Every count has random noise, and may be below zero.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct PublishedWeek {
    /// The ISO week, in UTC.
    #[schemars(with = "String", pattern(r"^\d{4}-W\d{2}$"))]
    pub(super) week: Week,
    /// The ε of differential privacy for one install, for all of this file together.
    pub(super) epsilon: f64,
    /// The δ of that guarantee.
    pub(super) delta: f64,
    /// The installs that reported in the week.
    pub(super) installs: Figure,
    /// For each key, the values that a manifest lists, and other values that many installs had.
    pub(super) keys: BTreeMap<String, Vec<ValueFigure>>,
}

/// A number of installs.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(super) struct Figure {
    /// With noise.
    pub(super) count: i64,
    /// The noise is at most this large 95% of the time.
    pub(super) margin: u64,
}

/// The installs that had one value among their first four of its key.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct ValueFigure {
    /// As in a report, or one item of a list. `{"excluded":true}` is any that an allowlist lacks.
    pub(super) value: Value,
    #[serde(flatten)]
    pub(super) installs: Figure,
}

impl Week {
    pub(super) fn of(day: Day) -> Self {
        let thursday = day.thursday();
        Self { thursday }
    }

    pub(super) fn parse(name: &str) -> Option<Self> {
        let (year, number) = name.split_once("-W")?;
        let week = ISOWeekDate::new(year.parse().ok()?, number.parse().ok()?, Weekday::Thursday);
        let thursday = Day::of_date(week.ok()?.date())?;
        Some(Self { thursday }).filter(|week| week.to_string() == name)
    }

    pub(super) fn monday(self) -> Day {
        *self.thursday.whole_week().start()
    }

    /// The first day after it.
    pub(super) fn end(self) -> Day {
        Day(self.thursday.0 + 4)
    }

    pub(super) fn next(self) -> Self {
        Self::of(self.end())
    }

    pub(super) fn and_later(self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self), |week| Some(week.next()))
    }
}

impl fmt::Display for Week {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.thursday.week())
    }
}

impl From<Week> for String {
    fn from(week: Week) -> Self {
        week.to_string()
    }
}

impl TryFrom<String> for Week {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Self::parse(&name).ok_or("not a week such as 2026-W10")
    }
}
