//! What a report says that its install has done for the first time in a period.

use telemetry_format::check::{self, First, Marked, Report};
use telemetry_format::report::{OUTCOMES, Section};

use super::captures::CaptureId;
use super::varint::{self, SharedLists};
use crate::fleet::day::Day;
use crate::fleet::report::keys::builtins::{Builtin, FIRST_OUTCOME, LOST, PANICKED};
use crate::fleet::report::keys::columns::{Columns, ValueId};

/// The marks of one report.
pub(crate) struct Marks {
    pub(crate) day: Day,
    /// A position among the sessions.
    pub(crate) session: u32,
    /// This report's config. Before version 3, it is the session's last config.
    pub(crate) capture: Option<CaptureId>,
    pub(crate) first: First,
    /// Only an install's first report of a week has an age.
    pub(crate) age: Option<ValueId>,
    /// Whether it is from before version 3, when a week's mark stood for its session's values.
    pub(crate) is_old: bool,
    /// Whether its setup is new in the week.
    pub(crate) is_setup: bool,
    /// A bit for each outcome that is new for its setup.
    setup_outcomes: u8,
    /// Whether it calls a session lost that went on.
    pub(crate) is_false_loss: bool,
    /// Whether it is its install's first of the week with its version.
    is_first_of_version: bool,
    /// The number of its list of [`Mark`]s, each a number with five bits below it. An install
    /// repeats its list in most weeks, and so do others with its config.
    list: u32,
}

/// One more install for a value, or for a key.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Value(ValueId),
    /// The first value of its key, so it counts for that column too.
    FirstValue(ValueId),
    Key(usize),
}

/// Whether a mark is new, and whether it is its key's first: in the week, and with the version.
const NEW: u64 = 0b0101;
const FIRST: u64 = 0b1010;
const IS_COLUMN: u64 = 0b1_0000;
/// No [`Mark`] has these five bits. They are for a site that is new for its setup.
const SETUP_SITE: u64 = IS_COLUMN;

impl Marks {
    /// `None` if the report has no marks. The caller sets `session`.
    pub(crate) fn of(
        report: &Report,
        capture: Option<CaptureId>,
        columns: &mut Columns,
        lists: &mut SharedLists,
    ) -> Option<Self> {
        let parts = &report.parts;
        let (first, marks) = (parts.first, parts.marks.as_deref().unwrap_or_default());
        let is_old = columns.layouts[parts.manifest].is_old;
        let is_setup = parts.setup.is_some() || (is_old && first.week);
        let has_period = first.day || first.week || first.month;
        let has_failure = parts.setup_outcomes != 0 || !parts.setup_sites.is_empty();
        if !has_period && !is_setup && !has_failure && marks.is_empty() {
            return None;
        }
        let list = lists.share(|bytes| {
            for mark in marks {
                write(mark, report, columns, bytes);
            }
            for site in &parts.setup_sites {
                let id = columns.id(Builtin::Site as usize, report.text(site));
                varint::push(bytes, u64::from(id) << 5 | SETUP_SITE);
            }
        });
        let age = report.text(&parts.age);
        Some(Self {
            day: Day::of(parts.time),
            session: 0,
            capture,
            first,
            age: first.week.then(|| columns.id(Builtin::Age as usize, age)),
            is_old,
            is_setup,
            setup_outcomes: parts.setup_outcomes,
            is_false_loss: false,
            is_first_of_version: marks.iter().any(|mark| {
                (mark.section, mark.version) == (Section::Run, Some(0))
                    && Section::RUN_KEYS[mark.key] == "version"
            }),
            list,
        })
    }

    /// The marks for the week or, with `by_version`, those for the report's version in the week.
    #[inline]
    pub(crate) fn values(
        &self,
        lists: &SharedLists,
        by_version: bool,
    ) -> impl Iterator<Item = Mark> {
        lists.get(self.list).filter_map(move |bits| {
            let (number, flags) = (bits >> 5, bits >> (2 * u8::from(by_version)));
            let is_value = flags & 1 != 0
                && bits & IS_COLUMN == 0
                && !(self.is_false_loss && number == u64::from(LOST));
            match (is_value, flags & 2 != 0) {
                (true, true) => Some(Mark::FirstValue(number as ValueId)),
                (true, false) => Some(Mark::Value(number as ValueId)),
                (false, true) if bits & IS_COLUMN != 0 => Some(Mark::Key(number as usize)),
                // The install did not mark its true outcome as the first.
                (false, true) => Some(Mark::Key(Builtin::Outcome as usize)),
                (false, false) => None,
            }
        })
    }

    /// Whether the report is its install's first of the week, or the first with its version.
    pub(crate) fn is_install(&self, by_version: bool) -> bool {
        match by_version && !self.is_old {
            true => self.is_first_of_version,
            false => self.first.week,
        }
    }

    pub(crate) fn setup_sites(&self, lists: &SharedLists) -> impl Iterator<Item = ValueId> {
        let sites = lists
            .get(self.list)
            .filter(|bits| bits & 0b1_1111 == SETUP_SITE);
        sites.map(|bits| (bits >> 5) as ValueId)
    }

    pub(crate) fn setup_outcomes(&self) -> impl Iterator<Item = ValueId> {
        let bits = (0..OUTCOMES.len() as u32).filter(|bit| self.setup_outcomes >> bit & 1 != 0);
        let outcomes = bits.map(|bit| FIRST_OUTCOME + bit);
        outcomes.filter(|outcome| !(self.is_false_loss && *outcome == LOST))
    }
}

fn write(mark: &check::Mark, report: &Report, columns: &mut Columns, bytes: &mut Vec<u8>) {
    let flags = |rank: Option<u32>| rank.map_or(0, |rank| if rank == 0 { 0b11 } else { 0b01 });
    let flags: u64 = flags(mark.week) | flags(mark.version) << 2;
    let key = |bytes: &mut Vec<u8>, column: usize| {
        if flags & FIRST != 0 {
            varint::push(bytes, (column as u64) << 5 | IS_COLUMN | flags & FIRST);
        }
    };
    let value = |bytes: &mut Vec<u8>, id: ValueId, kept: u64| {
        varint::push(bytes, u64::from(id) << 5 | flags & kept);
    };
    let json = match &mark.value {
        Marked::Value(span) => Some(report.text(span)),
        Marked::Excluded | Marked::Present => None,
    };
    let in_column = |bytes: &mut Vec<u8>, columns: &mut Columns, column: usize| match json {
        // As a list of its own, an item is later taken apart like those of any list.
        Some(item) if columns.all[column].items.is_some() && !matches!(item, "[]" | "null") => {
            value(
                bytes,
                columns.id(column, &["[", item, "]"].concat()),
                NEW | FIRST,
            );
        }
        Some(json) => value(bytes, columns.id(column, json), NEW | FIRST),
        None => key(bytes, column),
    };
    let (parts, manifest) = (&report.parts, report.parts.manifest);
    let has_defaults = parts.capture.as_ref().map(|one| one.overridden.is_some());
    let layout = &columns.layouts[manifest];
    match mark.section {
        Section::Config => {
            let known = &layout.keys[mark.key];
            let (column, features) = (known.column, known.features.clone());
            if matches!(mark.value, Marked::Excluded) {
                value(bytes, known.excluded, NEW);
            }
            if columns.has_defaults && has_defaults != Some(true) {
                let id = u64::from(known.without_default);
                varint::push(bytes, id << 5 | (flags & FIRST) >> 1);
            }
            in_column(bytes, columns, column);
            for feature in features {
                in_column(bytes, columns, feature);
            }
        }
        Section::System => {
            let column = layout.system[mark.key];
            in_column(bytes, columns, column);
        }
        Section::Tallies => match (layout.marked_fields[mark.key][mark.field], json) {
            (Some(column), _) if !columns.all[column].is_snapshot => {
                in_column(bytes, columns, column)
            }
            (Some(column), Some(json)) => value(bytes, columns.id(column, json), NEW),
            _ => {}
        },
        Section::Overridden | Section::Events if json.is_none() => {}
        Section::Overridden => value(bytes, layout.keys[mark.key].overridden, NEW),
        Section::Events => {
            value(bytes, layout.event_names[mark.key], NEW);
            if let Some(snapshot) = layout.snapshots[mark.key] {
                value(bytes, columns.id(snapshot, "true"), NEW);
            }
        }
        Section::Run => match Section::RUN_KEYS[mark.key] {
            "entry" => in_column(bytes, columns, Builtin::Entry as usize),
            "outcome" => in_column(bytes, columns, Builtin::Outcome as usize),
            "role" => in_column(bytes, columns, Builtin::Role as usize),
            "site" => in_column(bytes, columns, Builtin::Site as usize),
            "panicked" => json.iter().for_each(|_| value(bytes, PANICKED, NEW)),
            _ => {
                // Every install has a version, so its marks count all who could have these keys.
                let builtins = [
                    (Builtin::Version, true),
                    (Builtin::Stopped, true),
                    (Builtin::Panicked, parts.panics.is_some()),
                    (Builtin::CaptureSucceeded, has_defaults.is_some()),
                    (Builtin::WithDefaults, has_defaults == Some(true)),
                ];
                let builtins = builtins.into_iter().filter(|(_, has)| *has);
                builtins.for_each(|(column, _)| key(bytes, column as usize));
                let snapshots = layout.snapshots.iter().flatten();
                snapshots.for_each(|column| key(bytes, *column));
                if let Some(json) = json {
                    value(bytes, columns.id(Builtin::Version as usize, json), NEW);
                }
            }
        },
    }
}
