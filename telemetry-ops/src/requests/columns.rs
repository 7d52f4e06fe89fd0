//! The host's own columns, which a type declares.

use telemetry_core::__ops::{Cell, fields_of, visit};
use telemetry_core::Telemetry;
use telemetry_format::manifest::Field;

use super::__contract;
use super::row::Value;

/// The columns of a host that has none of its own.
#[derive(Clone, Copy, Debug, Telemetry)]
pub struct NoColumns {}

pub(super) struct Columns {
    pub(super) own: Vec<Field>,
    pub(super) is_traced: bool,
}

impl Columns {
    pub(super) fn of<C: Telemetry + ?Sized>(is_traced: bool) -> Self {
        Self {
            own: fields_of::<C>(),
            is_traced,
        }
    }

    /// The contract's columns, then the host's columns.
    pub(super) fn names(&self) -> Vec<&str> {
        let contract = __contract::COLUMNS.iter().map(|column| column.name);
        contract
            .chain(self.is_traced.then_some(__contract::OTEL_TRACE_ID))
            .chain(self.own.iter().map(|field| &*field.key))
            .collect()
    }

    /// A message for each column whose name is taken. Case is ignored, as it is in SQLite.
    pub(super) fn faults(&self) -> Vec<String> {
        let fault = |(position, field): (usize, &Field)| {
            let key = &field.key;
            let is_same = |other: &Field| other.key.eq_ignore_ascii_case(key);
            let owner = if __contract::position(&key.to_ascii_lowercase()).is_some() {
                "the request-trace contract"
            } else if self.is_traced && key.eq_ignore_ascii_case(__contract::OTEL_TRACE_ID) {
                "the traced log"
            } else if self.own[..position].iter().any(is_same) {
                "another field"
            } else {
                return None;
            };
            Some(format!(
                "the column `{key}` is taken by {owner}; give it `#[telemetry(rename = \"..\")]`"
            ))
        };
        self.own.iter().enumerate().filter_map(fault).collect()
    }

    /// A key that is absent or excluded is null, as all are if the host's code panics.
    pub(super) fn values<C: Telemetry + ?Sized>(&self, columns: &C) -> Vec<Value> {
        let mut values = vec![Value::Null; self.own.len()];
        // Both come in key order.
        let mut slots = self.own.iter().zip(&mut values);
        visit(columns, |key, cell| {
            if let Some((_, slot)) = slots.find(|(field, _)| field.key == key) {
                *slot = value(cell);
            }
        });
        values
    }
}

fn value(cell: &Cell) -> Value {
    match *cell {
        Cell::Absent | Cell::Excluded | Cell::Null => Value::Null,
        Cell::Bool(value) => Value::Bool(value),
        Cell::Signed(value) => Value::Integer(value),
        Cell::Unsigned(value) => value
            .try_into()
            .map_or_else(|_| Value::Text(value.to_string()), Value::Integer),
        // Through its digits, `0.9f32` stays 0.9.
        Cell::F32(value) => value.to_string().parse::<f64>().ok().into(),
        Cell::F64(value) => Value::Number(value),
        Cell::Name(name) => Value::Text(name.text.clone()),
        Cell::Array(_) => Value::Json(cell.to_json()),
    }
}
