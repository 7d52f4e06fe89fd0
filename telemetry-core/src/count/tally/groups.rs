//! The groups of all of an app's tallies, while one thread counts into them.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use super::counted::Tallies;
use super::group::Group;
use super::plan::TallyPlan;
use crate::shape::Token;

/// More groups than fit into a report. Only an app that fails the review's check can reach this.
const MAX_GROUPS: usize = 8192;

/// A variant, and a group's number.
type Key = (usize, usize);

#[derive(Default)]
pub(crate) struct Groups {
    groups: Vec<(Key, Group)>,
    positions: HashMap<Key, usize, FixedState>,
    /// Where the last event's group is, since the next event usually has the same group.
    last: usize,
}

impl Groups {
    /// `None` if the event cannot be counted, which the review's check rules out.
    #[inline]
    pub(crate) fn add(&mut self, variant: usize, plan: &TallyPlan, tape: &[Token]) -> Option<()> {
        let key = (variant, plan.group_of(tape)?);
        if self
            .groups
            .get(self.last)
            .is_none_or(|(last, _)| *last != key)
        {
            let has_room = self.groups.len() < MAX_GROUPS;
            let known = self.positions.get(&key).copied();
            self.last = known.or_else(|| has_room.then(|| self.insert(key, Group::new(plan))))?;
        }
        self.groups[self.last].1.add(plan, tape);
        Some(())
    }

    fn insert(&mut self, key: Key, group: Group) -> usize {
        self.positions.insert(key, self.groups.len());
        self.groups.push((key, group));
        self.groups.len() - 1
    }

    /// What the snapshots have counted, or what the other tallies have.
    pub(crate) fn counted(&self, plans: &[Option<TallyPlan>], are_snapshots: bool) -> Tallies {
        let tally = |((variant, number), group): &(Key, Group)| {
            let plan = plans[*variant].as_ref()?;
            (plan.is_snapshot == are_snapshots)
                .then(|| ((plan.name.to_owned(), *number), group.tally(plan, *number)))
        };
        Tallies(Vec::from_iter(self.groups.iter().filter_map(tally)).into())
    }

    /// Gives each snapshot that nothing was recorded for a count of 0.
    pub(crate) fn add_empty_snapshots(snapshots: &mut Tallies, plans: &[Option<TallyPlan>]) {
        for plan in plans.iter().flatten().filter(|plan| plan.is_snapshot) {
            if snapshots.iter().all(|tally| tally.name != plan.name) {
                let empty = Group::new(plan).tally(plan, 0);
                snapshots.0.insert((plan.name.to_owned(), 0), empty);
            }
        }
    }
}
