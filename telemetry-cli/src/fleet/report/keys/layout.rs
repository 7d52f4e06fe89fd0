//! The column of each key of one manifest.

use smallvec::SmallVec;

use super::builtins::ValueId;

/// Each list is in the order of the manifest's table.
pub(crate) struct Layout {
    pub(crate) keys: Vec<ConfigKey>,
    pub(crate) features: Vec<usize>,
    pub(crate) system: Vec<usize>,
    pub(crate) event_names: Vec<ValueId>,
    /// A tally has columns only for its `by` fields here.
    pub(crate) events: Vec<Vec<Option<usize>>>,
    /// For each field of a tally that installs mark, its column over all groups.
    pub(crate) marked_fields: Vec<Vec<Option<usize>>>,
    /// For each event that is a snapshot, its own column.
    pub(crate) snapshots: Vec<Option<usize>>,
    /// Whether it is from before version 3.
    pub(crate) is_old: bool,
    /// Whether an install's first report of a day can be a daily one, which arrives late.
    pub(crate) is_late: bool,
}

pub(crate) struct ConfigKey {
    pub(crate) column: usize,
    /// The columns that repeat it.
    pub(crate) features: SmallVec<[usize; 2]>,
    /// The positions of the variants and optional structs that it is in.
    pub(crate) above: Vec<usize>,
    /// The key's name, as a value of each of these three builtin columns.
    pub(crate) excluded: ValueId,
    pub(crate) overridden: ValueId,
    pub(crate) without_default: ValueId,
}

/// For each key of a tally's table, its column for each `Measure` that it has.
pub(crate) type TallyLayout = Box<[[Option<usize>; 4]]>;
