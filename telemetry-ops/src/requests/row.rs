//! A row's values, in the order of its file's columns.

use std::iter::repeat;

use super::__contract::{COLUMNS, Column};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Value {
    #[default]
    Null,
    Bool(bool),
    Integer(i64),
    /// Always finite.
    Number(f64),
    Text(String),
    /// An array, already written as JSON.
    Json(String),
}

impl Value {
    /// SQLite has no larger integer.
    pub(super) fn count(count: usize) -> i64 {
        count.try_into().unwrap_or(i64::MAX)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Integer(Self::count(count))
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[derive(Default)]
pub(super) struct Row {
    contract: [Value; COLUMNS.len()],
    /// The value of the column that only a traced log has.
    pub(super) otel_trace_id: Option<Value>,
    /// Empty, or a value for each of the host's columns.
    pub(super) host: Vec<Value>,
}

impl Row {
    #[cfg(test)]
    pub(super) fn get(&self, column: Column) -> &Value {
        &self.contract[column as usize]
    }

    pub(super) fn set(&mut self, column: Column, value: impl Into<Value>) {
        self.contract[column as usize] = value.into();
    }

    /// The contract's values, then the host's, then nulls without end.
    pub(super) fn values(&self) -> impl Iterator<Item = &Value> {
        let values = self.contract.iter().chain(&self.otel_trace_id);
        values.chain(&self.host).chain(repeat(&Value::Null))
    }
}
