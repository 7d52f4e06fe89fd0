//! What is counted, and in which unit.

use super::group::Group;
use crate::fleet::report::answer::Unit;
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::{Basis, Column, Columns};
use crate::fleet::report::read::sessions::Sessions;

/// What is counted, and how.
#[derive(Clone, Copy)]
pub(crate) struct Counting<'a> {
    pub(crate) sessions: &'a Sessions,
    pub(crate) columns: &'a Columns<'a>,
    pub(crate) unit: Unit,
    pub(crate) min_count: u64,
}

impl Counting<'_> {
    /// Whether a selection is large enough to be shown.
    pub(crate) fn admits(&self, group: &Group) -> bool {
        group.size(self.unit) >= self.min_count
    }

    /// The unit in which a group can count each column.
    pub(crate) fn units(&self, group: &Group) -> Vec<Unit> {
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
