//! How many of a group have each key and each value.

use foldhash::HashMap;

use super::holders::{self, Amounts, Counter, Holder};
use crate::fleet::report::answer::Unit;
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::{self, ValueId};
use crate::fleet::report::keys::scale::Total;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::select::group::Group;

/// Counts the holders of one value, or of any of several values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    pub(crate) amounts: Amounts,
    deployments: u32,
    deployments_outside: u32,
    last_holder: u32,
    last_deployment: Option<u32>,
    /// How often an event happened, or how many items there are.
    pub(crate) times: u64,
    /// The largest part of `times` that one holder gave.
    most_times: u64,
    last_holders_times: u64,
}

impl Count {
    #[inline(always)]
    fn add(&mut self, holder: &Holder, times: u64) {
        if self.last_holder != holder.number {
            self.amounts.add(&holder.amounts);
            let is_new = self.last_deployment < holder.deployment;
            self.deployments += u32::from(is_new);
            self.deployments_outside += u32::from(is_new & holder.is_outside);
            (self.last_holder, self.last_deployment) = (holder.number, holder.deployment);
            self.last_holders_times = 0;
        }
        if times > 0 {
            self.times = self.times.saturating_add(times);
            self.last_holders_times = self.last_holders_times.saturating_add(times);
            self.most_times = self.most_times.max(self.last_holders_times);
        }
    }

    /// No holder may be in both counts.
    fn merge(&mut self, other: &Self) {
        self.amounts.add(&other.amounts);
        self.deployments += other.deployments;
        self.deployments_outside += other.deployments_outside;
        self.times = self.times.saturating_add(other.times);
        self.most_times = self.most_times.max(other.most_times);
    }

    /// Whether any report has it.
    pub(crate) fn is_used(&self, unit: Unit) -> bool {
        self.amounts.runs > 0 || self.amounts.sessions > 0 || self.amounts.of(unit) > 0
    }

    /// What `--min-count` is held against.
    fn size(&self, unit: Unit) -> u64 {
        match unit {
            Unit::Sessions => self.deployments.into(),
            Unit::Deployments => self.amounts.of(unit),
            _ => self.amounts.of(unit) + u64::from(self.deployments_outside),
        }
    }

    pub(crate) fn is_dominated(&self) -> bool {
        self.most_times > self.times / 2
    }
}

/// A tally's sum.
#[derive(Clone, Copy, Default)]
pub(crate) struct SumCount {
    pub(crate) total: Total,
    /// The largest part that one holder gave.
    pub(crate) most: f64,
    /// The last holder, and its part.
    last: (u32, f64),
}

pub(crate) struct Counts {
    /// These three are by column: its unit, the count of its holders, and the values that occur.
    pub(crate) units: Vec<Unit>,
    pub(crate) keys: Vec<Count>,
    pub(crate) values: Vec<Vec<ValueId>>,
    pub(crate) sums: HashMap<ValueId, SumCount>,
    /// For each value, its position in `counts`. All values that nobody has share the first count.
    positions: Vec<u32>,
    counts: Vec<Count>,
}

impl Counts {
    pub(crate) fn of(group: &Group, counting: Counting) -> Self {
        let units = counting.units(group);
        let count = |visit: fn(&Group, Counting, &[Unit], &mut Self)| {
            let mut counts = Self {
                keys: vec![Count::default(); units.len()],
                values: vec![Vec::new(); units.len()],
                units: units.clone(),
                sums: HashMap::default(),
                positions: vec![0; counting.columns.values.len()],
                counts: vec![Count::default()],
            };
            visit(group, counting, &units, &mut counts);
            counts
        };
        let (mut all, other) = group.both(|| count(holders::activity), || count(holders::configs));
        for (column, ids) in other.values.iter().enumerate() {
            all.keys[column].merge(&other.keys[column]);
            for id in ids {
                all.value_mut(*id, column).merge(other.get(*id));
            }
        }
        // A panic, or a snapshot that holds something, is marked. The other installs had none.
        for (at, column) in counting.columns.all.iter().enumerate() {
            let ids = ["true", "false"].map(|flag| column.values.get(flag).copied());
            if let [Some(yes), Some(no)] = ids
                && (at == Builtin::Panicked as usize || column.is_snapshot_itself())
            {
                let (base, yes) = (all.keys[at].amounts.marked, all.get(yes).amounts.marked);
                all.value_mut(no, at).amounts.marked = base.saturating_sub(yes);
            }
        }
        all
    }

    pub(crate) fn get(&self, id: ValueId) -> &Count {
        &self.counts[self.positions[id as usize] as usize]
    }

    #[inline(always)]
    fn value_mut(&mut self, id: ValueId, column: usize) -> &mut Count {
        let position = &mut self.positions[id as usize];
        if *position == 0 {
            *position = columns::position(self.counts.len());
            self.counts.push(Count::default());
            self.values[column].push(id);
        }
        &mut self.counts[*position as usize]
    }
}

impl Counter for Counts {
    #[inline(always)]
    fn key(&mut self, holder: &Holder, column: usize) {
        self.keys[column].add(holder, 0);
    }

    #[inline(always)]
    fn value(&mut self, holder: &Holder, id: ValueId, column: usize, times: u64) {
        self.value_mut(id, column).add(holder, times);
    }

    fn runs(&mut self, id: ValueId, runs: u64, are_outside: bool) {
        let amounts = &mut self.counts[self.positions[id as usize] as usize].amounts;
        amounts.runs = amounts.runs.saturating_add(runs);
        amounts.runs_outside = amounts
            .runs_outside
            .saturating_add(runs * u64::from(are_outside));
    }

    fn sum(&mut self, holder: &Holder, id: ValueId, part: Total) {
        let sum = self.sums.entry(id).or_default();
        let before = if sum.last.0 == holder.number {
            sum.last.1
        } else {
            0.0
        };
        sum.total.add(part);
        sum.last = (holder.number, before + part.nearest());
        sum.most = sum.most.max(sum.last.1.abs());
    }
}

/// The plain numbers and lists that fewer than `--min-count` have.
pub(crate) struct Folds {
    is_folded: Vec<bool>,
    /// For each column, the holders of any folded value.
    pub(crate) keys: Vec<Count>,
}

impl Folds {
    pub(crate) fn of(group: &Group, counts: &Counts, counting: Counting) -> Self {
        let columns = counting.columns;
        let mut folds = Self {
            is_folded: vec![false; columns.values.len()],
            keys: vec![Count::default(); columns.all.len()],
        };
        if counting.min_count == 1 {
            return folds;
        }
        for ((column, ids), unit) in columns.all.iter().zip(&counts.values).zip(&counts.units) {
            for &id in ids.iter().filter(|id| columns.seen(**id).shown_as == **id) {
                folds.is_folded[id as usize] = counts.get(id).size(*unit) < counting.min_count
                    && column.is_foldable(columns.json(id));
            }
        }
        if folds.is_folded.contains(&true) {
            let mut other = Self {
                is_folded: folds.is_folded.clone(),
                keys: folds.keys.clone(),
            };
            group.both(
                || holders::activity(group, counting, &counts.units, &mut folds),
                || holders::configs(group, counting, &counts.units, &mut other),
            );
            let pairs = folds.keys.iter_mut().zip(&other.keys);
            pairs.for_each(|(count, other)| count.merge(other));
        }
        folds
    }

    pub(crate) fn has(&self, id: ValueId) -> bool {
        self.is_folded[id as usize]
    }
}

impl Counter for Folds {
    fn key(&mut self, _: &Holder, _: usize) {}

    #[inline(always)]
    fn value(&mut self, holder: &Holder, id: ValueId, column: usize, times: u64) {
        if self.has(id) {
            self.keys[column].add(holder, times);
        }
    }
}
