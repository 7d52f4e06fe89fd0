//! What the check has found in a report, for those who add reports up.

#![allow(missing_docs, reason = "each field is the report's key of that name")]

use std::sync::{Arc, OnceLock};

use super::cursor::Span;
use crate::report::{Report, Section};

/// The values of one object, each with its key's position in the manifest's table.
pub type Cells = Vec<(usize, Span)>;

#[derive(Debug)]
pub struct Parts {
    /// A position in the checker's manifests.
    pub manifest: usize,
    pub session: u128,
    pub deployment: u128,
    pub seq: u32,
    pub time: u32,
    pub uptime_s: u32,
    pub is_stop: bool,
    pub app: Span,
    pub version: Span,
    pub role: Span,
    pub entry: Span,
    pub events: Vec<Event>,
    pub events_dropped: u64,
    pub capture: Option<Arc<Capture>>,
    pub tallies: Vec<Tally>,
    /// This and the other spans are empty if the report lacks the key.
    pub outcome: Span,
    pub phase: Span,
    /// Since the session's start, and not since its last report.
    pub panics: Option<u64>,
    /// Since the last report.
    pub panic_sites: Vec<PanicSite>,
    pub remembered: Option<bool>,
    pub first: First,
    pub age: Span,
    /// Only a daily report has runs.
    pub runs: Vec<Runs>,
    /// `None` unless the report is of an install, and of version 3 or later.
    pub marks: Option<Vec<Mark>>,
    pub setup: Option<u32>,
    /// A bit for each position in [`OUTCOMES`](crate::report::OUTCOMES).
    pub setup_outcomes: u8,
    pub setup_sites: Vec<Span>,
}

/// The panics at one [`Site`](crate::report::Site).
#[derive(Debug)]
pub struct PanicSite {
    pub site: Span,
    pub count: u64,
    /// 1, unless the report is a daily one.
    pub runs: u64,
}

/// A value that an install reports for the first time in a week, or with a version in that week.
#[derive(Debug)]
pub struct Mark {
    pub section: Section,
    /// A position in the config's or the system's table, in the manifest's events, or in
    /// [`Section::RUN_KEYS`].
    pub key: usize,
    /// For a tally: a position in that event's table.
    pub field: usize,
    pub value: Marked,
    /// How many values of the key were marked earlier in the week. `None` if this value was among
    /// them.
    pub week: Option<u32>,
    /// Like `week`, but among the reports of this version.
    pub version: Option<u32>,
}

#[derive(Debug)]
pub enum Marked {
    /// Of a list: one item, `[]` or `null`.
    Value(Span),
    Excluded,
    /// No value, only that the install has the key.
    Present,
}

#[derive(Debug)]
pub struct Event {
    /// A position in the manifest's events.
    pub name: usize,
    pub fields: Cells,
    pub count: u64,
}

/// What comes with a config. Reports that repeat all of it may share one.
#[derive(Debug)]
pub struct Capture {
    pub config: Cells,
    pub features: Cells,
    pub system: Cells,
    pub meta: Meta,
    /// Positions in the config's table. `None` if the report does not say.
    pub overridden: Option<Vec<usize>>,
    /// The check leaves this empty. A reader may keep its own number for the capture here.
    pub number: OnceLock<u32>,
    pub(super) manifest: usize,
    /// The report in which it was first found, and where each of that report's keys is.
    pub(super) json: Box<str>,
    pub(super) spans: [Span; Report::KEYS.len()],
}

impl Capture {
    /// The JSON of one of its values.
    #[inline]
    pub fn text(&self, span: &Span) -> &str {
        &self.json[span.clone()]
    }
}

/// What `meta` adds to the config.
#[derive(Debug)]
pub struct Meta {
    pub capture_succeeded: bool,
    pub payload_truncated: bool,
    pub sequence_truncated: bool,
    /// Positions in the config's table.
    pub excluded: Vec<usize>,
}

/// The periods in which a report is its install's first.
#[derive(Clone, Copy, Debug, Default)]
pub struct First {
    pub day: bool,
    pub week: bool,
    pub month: bool,
}

/// A day's runs of one entry that ended alike.
#[derive(Debug)]
pub struct Runs {
    pub count: u64,
    pub entry: Span,
    pub outcome: Span,
    /// From version 3 on, if the app counts panics: whether each of them had any.
    pub panicked: Option<bool>,
    /// From version 3 on, if the app has phases. Else it is empty.
    pub phase: Span,
}

/// One tally or snapshot, for one value of each of its `by` fields.
#[derive(Debug)]
pub struct Tally {
    /// A position in the manifest's events.
    pub name: usize,
    /// Positions in that event's table. A `by` field that was excluded or absent is missing.
    pub by: Cells,
    pub count: u64,
    /// Each figure, with its field's position in the event's table.
    pub fields: Vec<(usize, Measured)>,
}

/// One of the figures that a tally has of a field.
#[derive(Debug)]
pub enum Measured {
    /// How many occurrences have no value. This figure follows the figures of the values.
    Rest(u64),
    /// A value and its count.
    Value(Span, u64),
    /// A bucket and its count. `None` is zero and below.
    Bucket(Option<i16>, u64),
    /// A number, or the digits of a large integer in a string.
    Sum(Span),
    Max(Span),
}
