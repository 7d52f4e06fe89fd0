//! A row or a meta as a file holds it, whatever its format, before any rule is applied.

use std::fmt;
use std::ops::Index;

use telemetry_ops::requests::__contract::{
    self as contract, COLUMNS, Column, META_KEYS, OTEL_TRACE_ID, RUN_KEY,
};

use crate::jobs::read::filter::UNNAMED_RUN;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    Missing,
    Null,
    Integer(i128),
    /// Always finite.
    Number(f64),
    Text(String),
    /// What no column may hold, in words.
    Other(&'static str),
}

impl Value {
    /// Many tools write 64 as `64.0`.
    pub(crate) fn integer(&self) -> Option<i128> {
        match *self {
            Self::Integer(value) => Some(value),
            Self::Number(value) if value.fract() == 0.0 => Some(value as i128),
            _ => None,
        }
    }

    /// Many tools write 2.0 as `2`.
    pub(crate) fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Number(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

/// For a message: short, and with nothing that a terminal would act on.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => out.write_str("missing"),
            Self::Null => out.write_str("null"),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Number(value) => write!(out, "{value:?}"),
            Self::Text(text) => match text.char_indices().nth(40) {
                Some((cut, _)) => write!(out, "{:?}...", &text[..cut]),
                None => write!(out, "{text:?}"),
            },
            Self::Other(what) => out.write_str(what),
        }
    }
}

/// The contract's columns, in their order, and then [`OTEL_TRACE_ID`]. Any other column is never kept.
#[derive(Default)]
pub(crate) struct Row(pub(super) [Value; COLUMNS.len() + 1]);

impl Row {
    pub(crate) fn position(name: &str) -> Option<usize> {
        contract::position(name).or((name == OTEL_TRACE_ID).then_some(COLUMNS.len()))
    }

    pub(crate) fn otel_trace_id(&self) -> Option<&str> {
        self.0[COLUMNS.len()].text()
    }
}

impl Index<Column> for Row {
    type Output = Value;

    fn index(&self, column: Column) -> &Value {
        &self.0[column as usize]
    }
}

/// The values of [`META_KEYS`], in their order, and then that of [`RUN_KEY`].
#[derive(Default)]
pub(crate) struct Meta(pub(super) [Value; META_KEYS.len() + 1]);

impl Meta {
    pub(crate) fn position(key: &str) -> Option<usize> {
        let mut keys = META_KEYS.into_iter().chain([RUN_KEY]);
        keys.position(|known| known == key)
    }

    pub(crate) fn run(&self) -> &str {
        self.0[META_KEYS.len()].text().unwrap_or(UNNAMED_RUN)
    }

    fn count(&self, key: &str) -> Option<u64> {
        self.0[Self::position(key)?].integer()?.try_into().ok()
    }

    pub(crate) fn written(&self) -> Option<u64> {
        self.count("rows_written")
    }

    pub(crate) fn dropped(&self) -> Option<u64> {
        self.count("rows_dropped")
    }

    pub(crate) fn closed(&self) -> Option<bool> {
        let closed = self.count("closed")?;
        (closed <= 1).then_some(closed == 1)
    }
}

/// What a reader finds next in a file.
pub(crate) enum Entry<'a> {
    Row(&'a Row),
    /// A line that is no row, and why.
    Garbled(String),
    /// A garbled last line that lacks its line break, and why it is no row.
    Unfinished(String),
}

/// A file in either format.
pub(crate) trait Reader {
    /// The meta, or why there is none.
    fn meta(&mut self) -> Result<Meta, String>;

    /// Calls `each` with every entry and its number. An error leaves the rest unread.
    fn entries(&mut self, each: &mut dyn FnMut(u64, Entry)) -> anyhow::Result<()>;
}
