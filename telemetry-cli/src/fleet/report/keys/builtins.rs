//! The columns that every app has, and the values among them that have fixed ids.

/// One value of one column: a position in `Columns::values`.
pub(crate) type ValueId = u32;

/// A builtin column's number is its position in `Columns::all`.
#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Version,
    Role,
    Entry,
    Stopped,
    App,
    ExcludedKeys,
    CaptureSucceeded,
    PayloadTruncated,
    SequenceTruncated,
    EventName,
    Outcome,
    Phase,
    Panicked,
    Remembered,
    Age,
    Overridden,
    /// Where a run panicked. It has a section of the answer, and is not among the keys.
    Site,
    /// No key: an outcome that is a failure, and its phase, as a list of the two.
    FailedIn,
    /// No key: whether a config comes with `overridden`.
    WithDefaults,
    /// No key: the keys of the configs that do not.
    WithoutDefault,
    /// No key: its values are [`REPORTS`], [`REPEATS`], [`EVENTS_DROPPED`] and [`PANICS`].
    Totals,
}

pub(crate) const REPORTS: ValueId = 0;
pub(crate) const REPEATS: ValueId = 1;
pub(crate) const EVENTS_DROPPED: ValueId = 2;
pub(crate) const PANICS: ValueId = 3;
pub(crate) const NOT_REMEMBERED: ValueId = 4;
pub(crate) const NEW: ValueId = 5;
pub(crate) const WITH_DEFAULTS: ValueId = 6;
pub(crate) const PANICKED: ValueId = 7;
pub(crate) const NOT_PANICKED: ValueId = 8;
/// The others follow, in the order of `OUTCOMES`.
pub(crate) const FIRST_OUTCOME: ValueId = 9;
pub(crate) const ERROR: ValueId = FIRST_OUTCOME + 1;
pub(crate) const PANIC: ValueId = FIRST_OUTCOME + 3;
pub(crate) const LOST: ValueId = FIRST_OUTCOME + 5;
