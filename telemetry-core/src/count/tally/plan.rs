//! Where each key of a tally is counted, once for each type.

use telemetry_format::json::Json;
use telemetry_format::tally::BUCKETS;

use super::steps::{self, Role, Step, Visitor};
use crate::shape::{Shape, Token};
use crate::table::{Cache, Key, Table};

pub(crate) struct TallyPlan {
    pub(super) name: &'static str,
    pub(crate) is_snapshot: bool,
    pub(super) table: &'static Table,
    /// By slot.
    pub(super) roles: Vec<Role>,
    /// How many counters, and how many totals, a group has.
    pub(super) size: (usize, usize),
    /// The steps that find an event's counters. Values that must not count go to the first counter.
    pub(super) counting: Vec<Step>,
    /// The steps that find an event's group. `None` if groups or keys cannot be told apart.
    grouping: Option<Vec<Step>>,
}

impl TallyPlan {
    /// For each variant of an enum of events; `None` for a plain event.
    #[inline]
    pub(crate) fn of_events(shape: &'static Shape) -> &'static [Option<Self>] {
        static PLANS: Cache<Vec<Option<TallyPlan>>> = Cache::new();
        PLANS.get(shape, |shape| {
            let events = Table::of_events(shape).iter();
            events
                .map(|event| {
                    Some(Self::new(
                        event.variant.name,
                        event.variant.counted_as?,
                        &event.table,
                    ))
                })
                .collect()
        })
    }

    fn new(name: &'static str, counted_as: &str, table: &'static Table) -> Self {
        let (mut counters, mut totals, mut groups) = (1, 0, 1_usize);
        let take = |used: &mut usize, more: usize| std::mem::replace(used, *used + more);
        let role = |key: &Key| {
            if key.measures.need_number() {
                let histogram = key
                    .measures
                    .histogram
                    .then(|| take(&mut counters, 1 + BUCKETS.len()));
                Role::Number {
                    total: take(&mut totals, 1),
                    histogram,
                }
            } else if key.measures.by {
                let (weight, base) = (groups, 1 + values(key).count());
                groups = groups.saturating_mul(base);
                Role::By { weight, base }
            } else {
                Role::Values(take(&mut counters, values(key).count()))
            }
        };
        let roles: Vec<Role> = table.keys.iter().map(role).collect();
        let counting = steps::of(&table.root, &roles, |role, position| match role {
            Role::Values(first) => first + position,
            _ => 0,
        });
        let mut grouping = steps::of(&table.root, &roles, |role, position| match role {
            Role::By { weight, .. } => weight.saturating_mul(1 + position),
            _ => 0,
        });
        while grouping.pop_if(|step| !step.has_target()).is_some() {}
        Self {
            name,
            is_snapshot: counted_as == "snapshot",
            table,
            roles,
            size: (counters, totals),
            counting,
            grouping: (groups < usize::MAX && table.collisions.is_empty()).then_some(grouping),
        }
    }

    /// The number of the group that an event belongs to. `None` if that cannot be told.
    #[inline]
    pub(super) fn group_of(&self, tape: &[Token]) -> Option<usize> {
        let (grouping, mut group) = (self.grouping.as_ref()?, GroupNumber(0));
        if !grouping.is_empty() {
            steps::run(grouping, tape, &mut group)?;
        }
        Some(group.0)
    }
}

/// The values of a key that is counted by value, in the order of their positions.
pub(super) fn values(key: &Key) -> impl Iterator<Item = Json<'_>> {
    let names = key
        .allowed
        .iter()
        .flatten()
        .map(|name| name.as_str().into());
    let booleans = [false, true].into_iter().filter(|_| key.allowed.is_none());
    [Json::Null]
        .into_iter()
        .chain(names)
        .chain(booleans.map(Json::from))
}

struct GroupNumber(usize);

impl Visitor for GroupNumber {
    #[inline]
    fn target(&mut self, part: usize) {
        self.0 += part;
    }
}
