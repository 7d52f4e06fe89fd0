//! The columns that every app has, and the values among them that have fixed ids.

use telemetry_format::json::quoted;
use telemetry_format::report::OUTCOMES;

use super::answer::{Measure, Section};
use super::columns::{Basis, Columns, ValueId};

/// Each is at its own number in [`Columns::all`].
#[derive(Clone, Copy)]
pub(super) enum Builtin {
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
    /// No key: whether a config comes with `overridden`.
    WithDefaults,
    /// No key: the keys of the configs that do not.
    WithoutDefault,
    /// No key: its values are [`REPORTS`] and the next three.
    Totals,
}

pub(super) const REPORTS: ValueId = 0;
pub(super) const REPEATS: ValueId = 1;
pub(super) const EVENTS_DROPPED: ValueId = 2;
pub(super) const PANICS: ValueId = 3;
pub(super) const NOT_REMEMBERED: ValueId = 4;
pub(super) const NEW: ValueId = 5;
pub(super) const WITH_DEFAULTS: ValueId = 6;
pub(super) const PANICKED: ValueId = 7;
pub(super) const NOT_PANICKED: ValueId = 8;
/// The others follow, in the order of [`OUTCOMES`].
pub(super) const FIRST_OUTCOME: ValueId = 9;
pub(super) const ERROR: ValueId = FIRST_OUTCOME + 1;
pub(super) const PANIC: ValueId = FIRST_OUTCOME + 3;
pub(super) const LOST: ValueId = FIRST_OUTCOME + 5;

#[rustfmt::skip]
const KEYS: [(Section, &str, Basis, &str); 16] = [
    (Section::Session, "version", Basis::ByUnit, "The app's version."),
    (Section::Session, "role", Basis::IfMarked, "The process's part in its deployment."),
    (Section::Session, "entry", Basis::IfMarked, "How the app was started."),
    (Section::Session, "stopped", Basis::InSessions, "Whether a stop report arrived. If not, it still runs, or it was cut short."),
    (Section::Session, "app", Basis::ByUnit, "The app's name."),
    (Section::Meta, "excluded_keys", Basis::ByUnit, "Keys whose value was left out, as when an allowlist lacks it."),
    (Section::Meta, "capture_succeeded", Basis::InSetups, "Whether the config could be read."),
    (Section::Meta, "payload_truncated", Basis::InSetups, "Whether values were dropped to keep the config within 64 KiB."),
    (Section::Meta, "sequence_truncated", Basis::InSetups, "Whether a list was cut to 256 items."),
    (Section::Events, "name", Basis::IfMarked, "The events that were counted."),
    (Section::Session, "outcome", Basis::IfMarked, "How a run ended. A `lost` run was killed, crashed or rebooted, and made no stop report."),
    (Section::Session, "phase", Basis::InSessions, "What a run was doing when it ended."),
    (Section::Session, "panicked", Basis::IfMarked, "Whether a run had a panic, also one that it survived."),
    (Section::Session, "remembered", Basis::InSessions, "Whether it could keep its folder. If not, it is in no install."),
    (Section::Session, "age", Basis::ByUnit, "How long ago the install first ran. It is `new` in its first week."),
    (Section::Overridden, "keys", Basis::ByUnit, "The keys that differ from their defaults, among those who have the key."),
];

impl Columns<'_> {
    pub(super) fn add_builtins(&mut self) {
        for (section, key, basis, description) in KEYS {
            let column = self.column(section, key.to_owned());
            self.all[column].basis = basis;
            self.all[column].description = description;
        }
        for name in ["with_defaults", "without_default", "totals"] {
            self.measured(Section::Meta, name.to_owned(), Measure::Hidden, false);
        }
        self.all[Builtin::ExcludedKeys as usize].base = Builtin::CaptureSucceeded as usize;
        self.all[Builtin::EventName as usize].base = Builtin::Stopped as usize;
        self.all[Builtin::Overridden as usize].base = Builtin::WithDefaults as usize;
        for column in [Builtin::Outcome, Builtin::Phase, Builtin::Panicked] {
            self.all[column as usize].has_rates = true;
        }
        for total in ["reports", "repeats", "events_dropped", "panics"] {
            self.id(Builtin::Totals as usize, total);
        }
        self.flag(Builtin::Remembered, false);
        self.id(Builtin::Age as usize, r#""new""#);
        self.flag(Builtin::WithDefaults, true);
        self.flag(Builtin::Panicked, true);
        self.flag(Builtin::Panicked, false);
        for outcome in OUTCOMES {
            self.id(Builtin::Outcome as usize, &quoted(outcome));
        }
    }
}
