//! What is counted, and in which unit.

use super::answer::Unit;
use super::builtins::Builtin;
use super::columns::{Basis, Column, Columns};
use super::group::Group;
use super::sessions::Sessions;

/// What is counted, and how.
#[derive(Clone, Copy)]
pub(super) struct Counting<'a> {
    pub(super) sessions: &'a Sessions,
    pub(super) columns: &'a Columns<'a>,
    pub(super) unit: Unit,
    pub(super) min_count: u64,
}

impl Counting<'_> {
    /// Whether a selection is large enough to be shown.
    pub(super) fn admits(&self, group: &Group) -> bool {
        group.size(self.unit) >= self.min_count
    }

    /// The unit in which a group can count each column.
    pub(super) fn units(&self, group: &Group) -> Vec<Unit> {
        let has_marks = group.has_marked_values();
        let is_of_setups = |column: usize| {
            [Builtin::Role as usize, Builtin::Entry as usize].contains(&column)
                || (column == Builtin::Outcome as usize && !group.is_by_outcome)
        };
        let unit = |(at, column): (usize, &Column)| match (column.basis, self.unit) {
            (Basis::InSetups, Unit::Installs) if has_marks => Unit::Setups,
            (Basis::ByUnit | Basis::InSetups, unit) => unit,
            (Basis::IfMarked, Unit::Installs) if has_marks => Unit::Installs,
            (Basis::IfMarked, Unit::Setups) if has_marks && is_of_setups(at) => Unit::Setups,
            (Basis::IfMarked | Basis::InSessions, _) => Unit::Sessions,
        };
        self.columns.all.iter().enumerate().map(unit).collect()
    }
}
