//! What `telemetry sql` needs in order to count as `report` does: the keys, and `--where` resolved.

use anyhow::Result;
use semver::Version;
use telemetry_format::check::Checker;

use super::answer::Measure;
use super::keys::builtins::Builtin;
use super::keys::columns::{Basis, Columns};
use super::select::filter::{Condition, Criterion, Filter, Operand};
use super::select::group::Cut;

pub(crate) struct Outline {
    /// The keys that are counted by value, except the groups of tallies.
    pub(crate) keys: Vec<OutlinedKey>,
    pub(crate) tests: Vec<OutlinedTest>,
    /// How finely the tests cut the fleet.
    pub(crate) cut: Cut,
    pub(crate) is_by_outcome: bool,
    /// Whether any manifest has `marks`.
    pub(crate) has_marks: bool,
}

pub(crate) struct OutlinedKey {
    /// The key's section, a slash and its name.
    pub(crate) place: String,
    pub(crate) basis: Basis,
    pub(crate) is_list: bool,
    pub(crate) has_numbers: bool,
    /// For a snapshot or a field of one: whether installs mark its values.
    pub(crate) has_marks: bool,
}

pub(crate) struct OutlinedTest {
    pub(crate) section: &'static str,
    pub(crate) key: String,
    pub(crate) sign: &'static str,
    pub(crate) comparison: Comparison,
    /// Whether a session has any number of the key's values, as it has of events.
    pub(crate) is_of_set: bool,
}

pub(crate) enum Comparison {
    /// Compares with a whole value, which is given as canonical JSON.
    Value(String),
    /// Compares with each item of a list.
    Item(String),
    /// Compares with a number. `buckets` has the labels whose numbers all pass.
    Bound {
        number: f64,
        buckets: Vec<String>,
    },
    Version(Version),
}

impl Outline {
    pub(crate) fn of(checker: &Checker, conditions: &[Condition]) -> Result<Self> {
        let columns = Columns::of(checker);
        let Filter(tests) = Filter::of(conditions, &columns)?;
        let keys = columns
            .all
            .iter()
            .filter(|column| column.measure == Measure::Values);
        let keys = keys.map(|column| OutlinedKey {
            place: format!("{}/{}", column.section.name(), column.key),
            basis: column.basis,
            is_list: column.items.is_some(),
            has_numbers: column.has_numbers(),
            has_marks: column.has_marks,
        });
        Ok(Self {
            keys: keys.collect(),
            cut: tests
                .iter()
                .map(|test| test.cut(&columns))
                .fold(Cut::Whole, Cut::max),
            is_by_outcome: tests
                .iter()
                .any(|test| test.column == Builtin::Outcome as usize),
            tests: tests
                .into_iter()
                .map(|test| outlined(test, &columns))
                .collect(),
            has_marks: columns.has_marks,
        })
    }
}

fn outlined(test: Criterion, columns: &Columns) -> OutlinedTest {
    let (column, operator) = (&columns.all[test.column], test.operator);
    let comparison = match test.operand {
        Operand::Value(json) => Comparison::Value(json),
        Operand::Item(json) => Comparison::Item(json),
        Operand::Version(version) => Comparison::Version(version),
        Operand::Bound(bound) => {
            let buckets = column
                .buckets()
                .filter(|(_, bucket)| operator.holds_throughout(*bucket, bound));
            Comparison::Bound {
                number: bound.nearest(),
                buckets: buckets.map(|(label, _)| label.to_owned()).collect(),
            }
        }
    };
    OutlinedTest {
        section: column.section.name(),
        key: column.key.clone(),
        sign: operator.sign(),
        comparison,
        is_of_set: test.is_of_set,
    }
}
