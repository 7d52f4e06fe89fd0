//! Reads files of OTLP JSON: their spans, and their metrics' points.

mod files;
mod points;
mod source;
mod spans;
mod wire;

pub(crate) use self::files::OtlpReader;
pub(crate) use self::points::{Point, PointValue, read_points};
pub(crate) use self::source::{Rank, Source};
pub(crate) use self::spans::Span;
pub(crate) use self::wire::hash_id;
