//! The value of one key: how it is ordered and written.

use std::cmp::Ordering;

use crate::shape::Number;
use crate::table::Name;
use telemetry_format::json;
use telemetry_format::limits::MAX_EXACT;

#[derive(Debug, Default)]
pub enum Cell {
    /// Under an inactive variant or an unset struct.
    #[default]
    Absent,
    /// Dropped by the sanitizer.
    Excluded,
    Null,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    F32(f32),
    F64(f64),
    Name(&'static Name),
    Array(Box<Array>),
}

#[derive(Debug)]
pub struct Array {
    pub cells: Vec<Cell>,
    /// Whether this array, or an array within it, was cut.
    pub(crate) cut: bool,
}

impl Cell {
    pub(crate) fn is_reported(&self) -> bool {
        !matches!(self, Self::Absent | Self::Excluded)
    }

    pub(super) fn is_cut(&self) -> bool {
        matches!(self, Self::Array(array) if array.cut)
    }

    #[inline(always)]
    pub(crate) fn write(&self, out: &mut String) {
        match self {
            Self::Absent | Self::Excluded | Self::Null => out.push_str("null"),
            Self::Bool(value) => json::push_bool(out, *value),
            Self::Signed(value) => push_integer(out, *value, value.unsigned_abs()),
            Self::Unsigned(value) => push_integer(out, *value, *value),
            Self::F32(value) => out.push_str(ryu_js::Buffer::new().format_finite(*value)),
            Self::F64(value) => out.push_str(ryu_js::Buffer::new().format_finite(*value)),
            Self::Name(name) => out.push_str(&name.json),
            Self::Array(array) => array.write(out),
        }
    }

    pub fn to_json(&self) -> String {
        let mut out = String::new();
        self.write(&mut out);
        out
    }

    /// The order of what is reported: null, false, true, numbers, strings, arrays.
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        self.rank()
            .cmp(&other.rank())
            .then_with(|| match (self, other) {
                (Self::Name(one), Self::Name(other)) => json::order(&one.text, &other.text),
                // The flag makes the order total, so that hash order cannot decide what is kept.
                (Self::Array(one), Self::Array(other)) => {
                    compare_rows(&one.cells, &other.cells).then(one.cut.cmp(&other.cut))
                }
                _ => match self.number().zip(other.number()) {
                    Some((one, other)) => one.compare(other),
                    None if self.rank() == STRING => self.to_json().cmp(&other.to_json()),
                    None => Ordering::Equal,
                },
            })
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Absent | Self::Excluded | Self::Null => 0,
            Self::Bool(value) => 1 + u8::from(*value),
            Self::Array(_) => STRING + 1,
            _ if self.number().is_some() => STRING - 1,
            _ => STRING,
        }
    }

    /// The value, if it is reported as a JSON number.
    fn number(&self) -> Option<Number> {
        let exact = |value: i128| {
            (value.unsigned_abs() <= u128::from(MAX_EXACT)).then_some(Number::Integer(value))
        };
        match *self {
            Self::Signed(value) => exact(value.into()),
            Self::Unsigned(value) => exact(value.into()),
            Self::F32(value) => Some(Number::F32(value)),
            Self::F64(value) => Some(Number::F64(value)),
            _ => None,
        }
    }
}

const STRING: u8 = 4;

impl Array {
    fn write(&self, out: &mut String) {
        json::push_list(out, ['[', ']'], &self.cells, |out, cell| cell.write(out));
    }
}

pub(super) fn compare_rows(one: &[Cell], other: &[Cell]) -> Ordering {
    let mut orders = one.iter().zip(other).map(|(one, other)| one.compare(other));
    orders
        .find(|order| order.is_ne())
        .unwrap_or(one.len().cmp(&other.len()))
}

#[inline]
fn push_integer(out: &mut String, value: impl itoa::Integer, magnitude: u64) {
    let mut digits = itoa::Buffer::new();
    match magnitude <= MAX_EXACT {
        true => out.push_str(digits.format(value)),
        false => out.extend(["\"", digits.format(value), "\""]),
    }
}
