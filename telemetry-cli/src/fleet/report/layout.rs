//! The column of each key of one manifest.

use smallvec::SmallVec;

use super::builtins::ValueId;

/// Each list is in the order of the manifest's table.
pub(super) struct Layout {
    pub(super) keys: Vec<ConfigKey>,
    pub(super) features: Vec<usize>,
    pub(super) system: Vec<usize>,
    pub(super) event_names: Vec<ValueId>,
    /// A tally has columns only for its `by` fields here.
    pub(super) events: Vec<Vec<usize>>,
    /// For each field of a tally that installs mark, its column over all groups.
    pub(super) marked_fields: Vec<Vec<usize>>,
    /// For each event that is a snapshot, its own column.
    pub(super) snapshots: Vec<Option<usize>>,
    /// Whether it is from before version 3.
    pub(super) is_old: bool,
    /// Whether an install's first report of a day can be a daily one, which arrives late.
    pub(super) is_late: bool,
}

pub(super) struct ConfigKey {
    pub(super) column: usize,
    /// The columns that repeat it.
    pub(super) features: SmallVec<[usize; 2]>,
    /// The positions of the variants and optional structs that it is in.
    pub(super) above: Vec<usize>,
    /// Its name, as a value of these three builtin columns.
    pub(super) excluded: ValueId,
    pub(super) overridden: ValueId,
    pub(super) without_default: ValueId,
}

/// For each key of a tally's table, its column for each `Measure` that it has.
pub(super) type TallyLayout = Box<[[usize; 4]]>;
