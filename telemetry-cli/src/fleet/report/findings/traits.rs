//! The values that describe a run before it does anything, and the `--where` that selects each.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;

use crate::fleet::report::answer::{Chosen, Measure, Section};
use crate::fleet::report::keys::builtins::Builtin;
use crate::fleet::report::keys::columns::{Columns, ValueId};
use crate::fleet::report::read::captures::CaptureId;
use crate::fleet::report::read::sessions::Session;
use crate::fleet::report::select::counting::Counting;
use crate::fleet::report::words::label;

/// A config with its machine, and a version, role and entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Setup(Option<CaptureId>, [ValueId; 3]);

impl Setup {
    pub(crate) fn of(session: &Session, capture: Option<CaptureId>, counting: Counting) -> Self {
        let [version, role, entry, ..] = counting.sessions.envelope(session);
        Self(capture, [version, role, entry])
    }

    /// Leaves the machine out, since a scheduler may restart a job on another one.
    pub(crate) fn hash_without_machine(self, counting: Counting) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        for id in counting.sessions.captures.values(self.0).chain(self.1) {
            if counting.columns.column_of(id).section != Section::System {
                hasher.write_u32(id);
            }
        }
        hasher.finish()
    }
}

/// Takes setups apart into their values. Features and `overridden` only repeat the config.
pub(crate) struct Traits<'a> {
    counting: Counting<'a>,
    /// For each value that was sent: the value in which it is shown or, for a list, its distinct items.
    shown: Vec<Box<[ValueId]>>,
}

impl<'a> Traits<'a> {
    pub(crate) fn new(counting: Counting<'a>) -> Self {
        let columns = counting.columns;
        let shown = columns.values.iter().map(|seen| {
            let is_trait = seen.column == Builtin::ExcludedKeys as usize
                || matches!(
                    columns.all[seen.column].section,
                    Section::Config | Section::System | Section::Session
                );
            let mut ids = seen.items.to_vec();
            ids.sort_unstable();
            ids.dedup();
            ids.extend((is_trait && ids.is_empty()).then_some(seen.shown_as));
            ids.into()
        });
        let shown = shown.collect();
        Self { counting, shown }
    }

    /// A table with a place for each value's id.
    pub(crate) fn table<T: Clone + Default>(&self) -> Vec<T> {
        vec![T::default(); self.shown.len()]
    }

    #[inline]
    pub(crate) fn of(&self, Setup(capture, run): Setup) -> impl Iterator<Item = ValueId> {
        let sent = self.counting.sessions.captures.values(capture).chain(run);
        sent.flat_map(|id| self.shown[id as usize].iter().copied())
    }

    /// Whether `--min-count` allows naming a value that so many have.
    pub(crate) fn may_name(&self, id: ValueId, holders: u64) -> bool {
        let columns = self.counting.columns;
        holders >= self.counting.min_count || !columns.column_of(id).is_foldable(columns.json(id))
    }

    pub(crate) fn chosen(&self, id: ValueId) -> Chosen {
        let columns = self.counting.columns;
        let (column, value) = (columns.column_of(id), columns.value(id));
        let flag = column.flag_words().zip(value.as_bool());
        let key = selector(columns.seen(id).column, columns);
        Chosen {
            section: column.section,
            key: key.unwrap_or_else(|| column.key.clone()),
            label: flag.map_or(label(&value), |(words, flag)| {
                words[usize::from(flag)].into()
            }),
            value,
        }
    }
}

/// The shortest name by which `--where` and `--by` find this column, or the list that it is of.
pub(crate) fn selector(mut at: usize, columns: &Columns) -> Option<String> {
    if columns.all[at].section == Section::Items {
        at = columns.all[at].base;
    }
    let column = &columns.all[at];
    let short = match column.section {
        Section::Overridden => "overridden",
        _ if at == Builtin::EventName as usize => "event",
        _ => &column.key,
    };
    let whole = format!("{}.{}", column.section.name(), column.key);
    let mut names = [short.to_owned(), whole].into_iter();
    let finds_it = |name: &String| {
        column.measure == Measure::Values
            && !name.contains(['=', '<', '>'])
            && columns.find(name).is_ok_and(|found| found == at)
    };
    names.find(finds_it)
}
