//! Counts each field of an event on its own, straight from its tape.

mod counted;
mod group;
mod groups;
mod plan;
mod steps;

pub(crate) use self::counted::{Measure, Tallies, Tally};
pub(super) use self::groups::Groups;
pub(super) use self::plan::TallyPlan;
