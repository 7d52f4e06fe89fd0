//! The marks that an install has set, so that it sets none twice.

use serde::{Deserialize, Serialize};
use telemetry_format::sort;

use crate::sorted_map::SortedMap;

/// How many days, weeks and months are remembered. That is longer than a report can wait.
const KEPT_PERIODS: usize = 128;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spent {
    /// The days, weeks and months since 1970, each from old to new.
    pub(super) periods: [Vec<u64>; 3],
    pub(super) was_new: bool,
    /// By week. A week that is spent and is missing here takes no marks of values.
    pub(super) values: SortedMap<u64, Week>,
}

/// The JSON of each key's values, by how many came before each.
pub(super) type Week = SortedMap<String, SortedMap<u32, String>>;

/// The day, the ISO week and the month of a day.
pub(super) fn periods(day: u64) -> [u64; 3] {
    // Weeks start on Monday, and 1970 on a Thursday.
    [day, (day + 3) / 7, month(day)]
}

impl Spent {
    /// For an install that was counted on this day, with values that are not known.
    pub(crate) fn on(day: u64) -> Self {
        Self {
            periods: periods(day).map(|period| vec![period]),
            was_new: true,
            ..Self::default()
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.was_new && self.values.is_empty() && self.periods.iter().all(Vec::is_empty)
    }

    /// A period that is older than every remembered period counts as spent.
    pub(super) fn has_period(&self, kind: usize, period: u64) -> bool {
        let spent = &self.periods[kind];
        spent.contains(&period) || (spent.len() >= KEPT_PERIODS && spent.first() > Some(&period))
    }

    pub(crate) fn merge(&mut self, other: Self) {
        for (own, more) in self.periods.iter_mut().zip(other.periods) {
            own.extend(more);
            sort::by_key(own, |period| *period);
            own.dedup();
        }
        self.was_new |= other.was_new;
        self.values.merge(other.values, |week, keys| {
            week.merge(keys, |values, more| {
                values.merge(more, |own, value| *own = value)
            });
        });
    }

    /// Keeps the values of this day's week and of the one before, and the latest periods.
    pub(crate) fn forget_the_past(&mut self, today: u64) {
        let week = periods(today)[1];
        self.values.retain(|own| own.abs_diff(week) <= 1);
        for spent in &mut self.periods {
            spent.drain(..spent.len().saturating_sub(KEPT_PERIODS));
        }
    }
}

/// The months since 1970.
fn month(day: u64) -> u64 {
    // In years that start in March, the leap day is the last. They repeat every 400 years.
    let since_year_0 = day + 719_468;
    let (cycle, day) = (since_year_0 / 146_097, since_year_0 % 146_097);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day_of_year = day - (365 * year + year / 4 - year / 100);
    (cycle * 400 + year) * 12 + (5 * day_of_year + 2) / 153 + 2 - 1970 * 12
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_month_starts_on_its_first_day() {
        // 1970-02-01, 2027-01-01, 2028-03-01 after a leap day, and 2100-03-01 after none.
        for (first_day, month) in [
            (31, 1),
            (20_819, 57 * 12),
            (21_244, 58 * 12 + 2),
            (47_541, 130 * 12 + 2),
        ] {
            assert_eq!(
                [first_day - 1, first_day].map(super::month),
                [month - 1, month]
            );
        }
    }
}
