//! Turns the counts of each key into shares, rates, sums and quantiles.

use telemetry_format::{Scalar, tally};

use super::counts::{Count, Counts, Folds};
use super::quantiles::{self, PERCENTS, TALLY_PERCENTS};
use crate::fleet::day::{Day, Days};
use crate::fleet::report::answer::{
    Declared, Distribution, Measure, Named, Quantile, Section, Share, Summed, Unit,
};
use crate::fleet::report::keys::builtins::{Builtin, NOT_PANICKED, PANICKED, PANICS};
use crate::fleet::report::keys::columns::{self, Column, Columns, ValueId};
use crate::fleet::report::keys::scale::float_at_most;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::Group;

pub(crate) struct Figures<'a> {
    columns: &'a Columns<'a>,
    counts: &'a Counts,
    folds: &'a Folds,
    whole_days: Days,
    has_marks: bool,
    /// The significant digits to which the quantiles of plain numbers are rounded.
    digits: Option<usize>,
}

impl<'a> Figures<'a> {
    pub(crate) fn new(
        group: &Group,
        counts: &'a Counts,
        folds: &'a Folds,
        counting: Counting<'a>,
    ) -> Self {
        let (whole, days) = (&counting.sessions.whole_days, &group.days);
        Self {
            columns: counting.columns,
            counts,
            folds,
            whole_days: *whole.start().max(days.start())..=*whole.end().min(days.end()),
            has_marks: group.has_marked_values(),
            digits: (counting.min_count > 1).then_some(2),
        }
    }

    /// A distribution for each key that somebody has.
    pub(crate) fn distributions(&self) -> Vec<Distribution> {
        let is_key = |at: &usize| {
            let column = &self.columns.all[*at];
            let is_only_app = *at == Builtin::App as usize && column.values.len() == 1;
            !is_only_app && *at != Builtin::Site as usize && column.measure != Measure::Hidden
        };
        let keys = (0..self.columns.all.len()).filter(is_key);
        keys.filter_map(|at| self.distribution(at)).collect()
    }

    /// Counts the holders whose value for this key was left out.
    fn excluded(&self, column: &Column) -> Count {
        let all = &self.columns.all;
        let id = match (column.excluded, &column.excluded_as) {
            (Some(own), _) => all[own].values.get("true"),
            (_, Some(name)) => all[Builtin::ExcludedKeys as usize].values.get(&**name),
            _ => None,
        };
        id.map_or(Count::default(), |id| *self.counts.get(*id))
    }

    /// Counts the units that have the key, whether its value was sent or left out.
    fn having(&self, column: &Column, unit: Unit) -> u64 {
        let mut excluded = self.excluded(column).amounts;
        // The key's own marks already include the installs whose value was left out.
        excluded.marked = 0;
        self.counts.keys[column.base].amounts.of(unit) + excluded.of(unit)
    }

    /// Counts the units that have this config key, and whose release reports what is overridden.
    fn with_default(&self, name: &str, unit: Unit) -> u64 {
        let without = &self.columns.all[Builtin::WithoutDefault as usize].values[name];
        let column = columns::parse(name);
        let column = column.as_str().and_then(|key| self.columns.config(key));
        let having = column.map_or(0, |column| self.having(column, unit));
        having.saturating_sub(self.counts.get(*without).amounts.of(unit))
    }

    fn distribution(&self, at: usize) -> Option<Distribution> {
        let (columns, counts) = (self.columns, self.counts);
        let (column, unit) = (&columns.all[at], counts.units[at]);
        let (having, excluded) = (counts.keys[column.base], self.excluded(column));
        let own = if column.is_snapshot {
            &counts.keys[at]
        } else {
            &having
        };
        if !own.is_used(unit) && !excluded.is_used(unit) {
            return None;
        }
        // The marks of a key do not tell its installs with a value from the excluded ones.
        let is_marked = unit == Unit::Installs && self.has_marks;
        let base = match is_marked && column.excluded.is_none() {
            true => self.having(column, unit),
            false => having.amounts.of(unit),
        };
        let ids = counts.values[at].iter().copied();
        let ids = Vec::from_iter(ids.filter(|id| columns.seen(*id).shown_as == *id));
        let times = ids.iter().map(|id| counts.get(*id).times);
        let times = column
            .has_rates
            .then(|| times.fold(excluded.times, u64::saturating_add));
        let share = |count: &Count, unit: Unit, base: u64| {
            let is_counted = match column.section {
                // An install marks an item once, however often its lists have it.
                Section::Items => !is_marked,
                _ => count.times > 0,
            };
            let amounts = count.amounts;
            Share {
                sessions: amounts.sessions.into(),
                runs: (column.section != Section::Events).then_some(amounts.runs),
                units: (unit != Unit::Sessions).then(|| amounts.of(unit)),
                runs_outside: unit.is_marked().then_some(amounts.runs_outside),
                of: None,
                share: amounts.of(unit) as f64 / base.max(1) as f64,
                count: is_counted.then_some(count.times),
                rate: times.map(|all| count.times as f64 / all.max(1) as f64),
                dominated: column.section == Section::Events && count.is_dominated(),
            }
        };
        let named = |id: ValueId| {
            let (json, count) = (columns.json(id), counts.get(id));
            let of = (column.section == Section::Overridden).then(|| self.with_default(json, unit));
            let mut share = share(count, unit, of.unwrap_or(base));
            share.of = of;
            match id {
                PANICKED => share.count = Some(counts.get(PANICS).times),
                NOT_PANICKED => share.count = None,
                _ => {}
            }
            let value = columns.value(id);
            Named { value, share }
        };
        let excluded_share = || match column.excluded {
            // A tally's excluded values have no marks. One session can have occurrences of both kinds.
            Some(own) => {
                let unit = if is_marked { Unit::Sessions } else { unit };
                let base = counts.keys[own]
                    .amounts
                    .of(unit)
                    .max(having.amounts.of(unit));
                share(&excluded, unit, base)
            }
            None => share(&excluded, unit, self.having(column, unit)),
        };
        let is_listed = matches!(column.measure, Measure::Values | Measure::Max);
        let values = self.in_order(column, unit, if is_listed { &ids } else { &[] });
        let other = Some(&self.folds.keys[at]).filter(|other| is_listed && other.is_used(unit));
        let (quantiles, numbers) = self.quantiles(at);
        let has_own_base = is_listed && !quantiles.is_empty() && numbers != base;
        let sum = self.sum(at);
        Some(Distribution {
            section: column.section,
            key: column.key.clone(),
            description: column.description.to_owned(),
            unit,
            sessions: having.amounts.sessions.into(),
            units: (unit != Unit::Sessions).then_some(base),
            count: sum.as_ref().map(|(_, times)| *times).or(times),
            sum: sum.map(|(sum, _)| sum),
            values: values.into_iter().map(named).collect(),
            unused: self.unused(column, unit),
            other: other.map(|other| share(other, unit, base)),
            excluded: excluded.is_used(unit).then(excluded_share),
            quantiles_of: has_own_base.then_some(numbers),
            quantiles,
            declared: declared(column),
        })
    }

    /// The values that get a row: numbers and buckets from low to high, others from the most used on.
    fn in_order(&self, column: &Column, unit: Unit, ids: &[ValueId]) -> Vec<ValueId> {
        let row = |&id: &ValueId| {
            let (json, count) = (self.columns.json(id), self.counts.get(id));
            let amounts = count.amounts;
            let has_figure = amounts.sessions > 0
                || amounts.of(unit) > 0
                || (unit.is_marked() && amounts.runs_outside > 0)
                || (amounts.runs > 0 && column.names.contains(json));
            let is_shown = has_figure && !self.folds.has(id);
            is_shown.then(|| (column.rank(json), amounts.of(unit), json, id))
        };
        let mut rows = Vec::from_iter(ids.iter().filter_map(row));
        rows.sort_by(|one, next| {
            let by_use = next.1.cmp(&one.1).then(one.2.cmp(next.2));
            one.0.total_cmp(&next.0).then(by_use)
        });
        rows.into_iter().map(|(.., id)| id).collect()
    }

    fn unused(&self, column: &Column, unit: Unit) -> Vec<serde_json::Value> {
        let is_used = |name: &str| {
            let id = column.values.get(name);
            id.is_some_and(|id| self.counts.get(*id).is_used(unit))
        };
        // A missing role or entry is no value that could be removed.
        let names = column.names.iter();
        let unused = names.filter(|name| *name != "null" && !is_used(name));
        unused.map(|name| columns::parse(name)).collect()
    }

    /// A tally's sum, and the number of occurrences in it. A snapshot's sum is of the last whole
    /// week, or of the latest week if none is whole.
    fn sum(&self, at: usize) -> Option<(Summed, u64)> {
        if self.columns.all[at].measure != Measure::Sum {
            return None;
        }
        let week = |id: ValueId| self.columns.json(id).parse().ok().map(Day);
        let is_whole = |id: ValueId| {
            let days = week(id).map(Day::whole_week);
            let contains = |day| self.whole_days.contains(day);
            days.as_ref()
                .is_none_or(|days| contains(days.start()) && contains(days.end()))
        };
        let weeks = self.counts.values[at].iter().copied();
        let weeks = weeks.filter(|id| self.counts.get(*id).times > 0);
        let id = weeks.max_by_key(|id| (is_whole(*id), week(*id)))?;
        let sum = self.counts.sums.get(&id).copied().unwrap_or_default();
        let summed = Summed {
            value: sum.total.value(),
            week: week(id).map(Day::week),
            incomplete: !is_whole(id),
            dominated: sum.most > sum.total.nearest().abs() / 2.0,
        };
        Some((summed, self.counts.get(id).times))
    }

    /// A key's quantiles, and the number of samples behind them.
    fn quantiles(&self, at: usize) -> (Vec<Quantile>, u64) {
        let column = &self.columns.all[at];
        let sample = |id: &ValueId| {
            let (json, count) = (self.columns.json(*id), self.counts.get(*id));
            match (column.measure, column.section) {
                (Measure::Histogram, _) => Some((tally::middle(json.parse().ok()), count.times)),
                // A session may have many events or items, so it has no single number to be ranked by.
                (Measure::Sum, _) | (Measure::Values, Section::Events | Section::Items) => None,
                _ => {
                    let number = column.number(json).and_then(|_| float_at_most(json))?;
                    Some((number, count.amounts.of(self.counts.units[at])))
                }
            }
        };
        let samples = self.counts.values[at].iter().filter_map(sample);
        let samples = Vec::from_iter(samples.filter(|(_, weight)| *weight > 0));
        let all = samples
            .iter()
            .map(|(_, weight)| *weight)
            .fold(0, u64::saturating_add);
        let (percents, digits) = match column.measure {
            Measure::Values => (PERCENTS, self.digits),
            Measure::Histogram => (TALLY_PERCENTS, Some(3)),
            _ => (TALLY_PERCENTS, self.digits),
        };
        (quantiles::of(samples, percents, digits), all)
    }
}

fn declared(column: &Column) -> Declared {
    Declared {
        measure: column.measure,
        is_duration: column.keys().any(|key| key.kind.scalar == Scalar::Duration),
        names: column
            .names
            .iter()
            .map(|name| columns::parse(name))
            .collect(),
        flag: column.flag_words(),
        is_scale: column.has_numbers() || column.buckets().next().is_some(),
    }
}
