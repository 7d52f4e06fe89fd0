//! Reads files of OTLP JSON: their spans, and their metrics' points.

mod files;
mod points;
mod source;
mod spans;
mod wire;

pub(super) use self::files::Files;
pub(super) use self::points::{Point, Reading, points_in};
pub(super) use self::source::{Rank, Source};
pub(super) use self::spans::Span;
pub(super) use self::wire::key;
