//! What tallies have counted, in a form that needs none of the host's types.

use serde::{Deserialize, Serialize};
use telemetry_format::json::Json;

use crate::capture::Cell;
use crate::sorted_map::SortedMap;

/// By name, and by the number of the group.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tallies(pub(super) SortedMap<(String, usize), Tally>);

/// One tally, for one value of each of its `by` fields. Values are JSON.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) name: String,
    pub(crate) by: Vec<(String, String)>,
    pub(crate) count: u64,
    pub(crate) fields: SortedMap<String, Measure>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Measure {
    Values(Pairs),
    Histogram(Pairs),
    Sum(Number),
    Max(Number),
}

/// Each value's JSON and count, by its position in the order in which it is written.
pub(super) type Pairs = SortedMap<usize, (String, u64)>;

/// A signed sum is kept wide until it is written, so that the order of adding cannot matter. A
/// float is kept as its bits, which are read back exactly.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Number {
    Unsigned(u64),
    Signed(i128),
    F32(u32),
    F64(u64),
}

impl Tallies {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Tally> + Clone {
        self.0.values()
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.0.merge(other.0, |tally, more| {
            tally.count = tally.count.saturating_add(more.count);
            tally.fields.merge(more.fields, Measure::add);
        });
    }
}

impl Tally {
    /// An item of a report's `tallies`.
    pub(crate) fn json(&self) -> Json<'_> {
        let by = self.by.iter();
        let by = by.map(|(key, value)| (&**key, Json::written(value)));
        let fields = self.fields.iter();
        let fields = fields.map(|(key, measure)| (&**key, measure.json()));
        Json::object([
            ("name", self.name.as_str().into()),
            ("by", Json::object(by)),
            ("count", self.count.into()),
            ("fields", Json::object(fields)),
        ])
    }
}

impl Measure {
    fn add(&mut self, other: Self) {
        match (self, other) {
            (Self::Values(own), Self::Values(more))
            | (Self::Histogram(own), Self::Histogram(more)) => {
                own.merge(more, |own, more| own.1 = own.1.saturating_add(more.1));
            }
            (Self::Sum(own), Self::Sum(more)) => *own = own.plus(more),
            (Self::Max(own), Self::Max(more)) => *own = own.max(more),
            // Under one manifest, a key has one measure.
            _ => {}
        }
    }

    fn json(&self) -> Json<'_> {
        match self {
            Self::Values(pairs) | Self::Histogram(pairs) => Json::array(
                pairs
                    .values()
                    .map(|(value, count)| Json::array([Json::written(value), (*count).into()])),
            ),
            Self::Sum(number) | Self::Max(number) => Json::written(number.cell().to_json()),
        }
    }
}

impl Number {
    /// The result stops at the type's bounds.
    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unsigned(one), Self::Unsigned(other)) => {
                Self::Unsigned(one.saturating_add(other))
            }
            (Self::Signed(one), Self::Signed(other)) => Self::Signed(one.saturating_add(other)),
            (Self::F64(one), Self::F64(other)) => {
                let sum = f64::from_bits(one) + f64::from_bits(other);
                Self::F64(sum.clamp(f64::MIN, f64::MAX).to_bits())
            }
            _ => self,
        }
    }

    fn max(self, other: Self) -> Self {
        let is_less = match (self, other) {
            (Self::Unsigned(one), Self::Unsigned(other)) => one < other,
            (Self::Signed(one), Self::Signed(other)) => one < other,
            (Self::F32(one), Self::F32(other)) => f32::from_bits(one) < f32::from_bits(other),
            (Self::F64(one), Self::F64(other)) => f64::from_bits(one) < f64::from_bits(other),
            _ => false,
        };
        if is_less { other } else { self }
    }

    fn cell(self) -> Cell {
        match self {
            Self::Unsigned(number) => Cell::Unsigned(number),
            Self::Signed(wide) => Cell::Signed(wide.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            Self::F32(bits) => Cell::F32(f32::from_bits(bits)),
            Self::F64(bits) => Cell::F64(f64::from_bits(bits)),
        }
    }
}
