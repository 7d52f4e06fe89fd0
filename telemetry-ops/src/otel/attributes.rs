//! Turns a value that derives `Telemetry` into attributes.

use opentelemetry::{Array, KeyValue, StringValue, Value};
use telemetry_core::__ops::{Cell, fields_of, visit};
use telemetry_core::Telemetry;
use telemetry_format::manifest::Field;

/// The attributes of a span or metric: any type that derives [`Telemetry`], or [`NoAttributes`].
///
/// Each key is an attribute, under the same rules as in a usage report, so text needs a reducer.
/// A key that is `None`, or that a reducer excluded, is left out.
///
/// ```compile_fail
/// # use telemetry_ops::{Group, Span};
/// # static ALL: Group = Group::new("requests", "");
/// static REQUEST: Span<String> = Span::umbrella("request", &ALL, "Text is not an attribute.");
/// REQUEST.enter_with(|| "the prompt".to_owned());
/// ```
pub trait Attributes: Sealed {}

impl<T: Sealed> Attributes for T {}

/// Stands for the attributes of a span or metric that has none.
#[derive(Clone, Copy, Debug)]
pub enum NoAttributes {}

#[doc(hidden)]
pub trait Sealed {
    fn fields() -> Vec<Field>;
}

impl<T: Telemetry> Sealed for T {
    fn fields() -> Vec<Field> {
        fields_of::<T>()
    }
}

impl Sealed for NoAttributes {
    fn fields() -> Vec<Field> {
        Vec::new()
    }
}

/// Calls `take` with each attribute. Returns false if the value could not be read.
pub(super) fn each(value: &impl Telemetry, mut take: impl FnMut(KeyValue)) -> bool {
    visit(value, |key, cell| {
        if let Some(value) = convert(cell) {
            take(KeyValue::new(key, value));
        }
    })
}

#[inline]
fn convert(cell: &Cell) -> Option<Value> {
    Some(match cell {
        Cell::Absent | Cell::Excluded | Cell::Null => return None,
        Cell::Bool(value) => Value::Bool(*value),
        Cell::Signed(value) => Value::I64(*value),
        Cell::Unsigned(value) => match i64::try_from(*value) {
            Ok(value) => Value::I64(value),
            Err(_) => value.to_string().into(),
        },
        // Widening the bits would turn 0.9 into 0.8999999761581421.
        Cell::F32(_) => Value::F64(cell.to_json().parse().ok()?),
        Cell::F64(value) => Value::F64(*value),
        Cell::Name(name) => name.text.as_str().into(),
        Cell::Array(items) => {
            array(&items.cells).map_or_else(|| cell.to_json().into(), Value::Array)
        }
    })
}

/// `None` if the items are nested or have gaps, which an attribute's array cannot hold.
fn array(cells: &[Cell]) -> Option<Array> {
    let mut array = match cells.first() {
        Some(Cell::Bool(_)) => Array::Bool(Vec::new()),
        Some(Cell::Signed(_) | Cell::Unsigned(_)) => Array::I64(Vec::new()),
        Some(Cell::F32(_) | Cell::F64(_)) => Array::F64(Vec::new()),
        Some(Cell::Name(_)) | None => Array::String(Vec::<StringValue>::new()),
        Some(_) => return None,
    };
    for cell in cells {
        match (&mut array, convert(cell)?) {
            (Array::Bool(items), Value::Bool(item)) => items.push(item),
            (Array::I64(items), Value::I64(item)) => items.push(item),
            (Array::F64(items), Value::F64(item)) => items.push(item),
            (Array::String(items), Value::String(item)) => items.push(item),
            _ => return None,
        }
    }
    Some(array)
}
