//! The plain events of the next report, within their bounds.
//!
//! Past the bounds, each variant keeps an equal share of them, and gives up its rarest
//! combinations first. What one variant does not need goes to the others.

use std::cmp::Reverse;
use std::mem::take;

use serde::{Deserialize, Serialize};
use telemetry_format::json::Json;
use telemetry_format::limits::{MAX_EVENT_BYTES, MAX_EVENTS};
use telemetry_format::sort;

use crate::capture::{read, write};
use crate::shape::{Shape, Token};
use crate::sorted_map::SortedMap;
use crate::table::Table;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Combinations {
    /// Holds up to twice the bounds until a report is made, so that a late but common combination
    /// stays.
    counts: SortedMap<Combination, u64>,
    bytes: usize,
    pub(crate) dropped: u64,
}

/// An event's name, and the JSON of its fields.
type Combination = (String, String);

impl Combinations {
    pub(super) fn add_tape(&mut self, events: &'static Shape, tape: &[Token], count: u64) {
        match combination(events, tape) {
            Some(combination) => self.add(combination, count),
            // A skipped variant is not to be reported, not even as lost.
            None if tape == [Token::Excluded] => {}
            None => self.dropped += count,
        }
    }

    fn add(&mut self, combination: Combination, count: u64) {
        if self.counts.get(&combination).is_none() {
            self.bytes += combination.1.len();
        }
        *self.counts.entry(combination) += count;
        if self.counts.len() > 2 * MAX_EVENTS || self.bytes > 2 * MAX_EVENT_BYTES {
            self.cut_to_bounds();
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.dropped += other.dropped;
        for (combination, count) in other.counts {
            self.add(combination, count);
        }
    }

    /// The number of events, including the dropped events.
    pub(super) fn total(&self) -> u64 {
        self.counts.values().sum::<u64>() + self.dropped
    }

    /// The events' names, each repeated for each of its combinations.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.counts.keys().map(|(name, _)| name.as_str())
    }

    pub(crate) fn cut_to_bounds(&mut self) {
        let mut entries: Vec<_> = take(&mut self.counts).into_iter().collect();
        sort::by(&mut entries, |(one, few), (other, many)| {
            (&one.0, Reverse(few)).cmp(&(&other.0, Reverse(many)))
        });
        // Entries are ranked by the share of the bounds that their variant would take if they were
        // kept.
        let mut line: Vec<(usize, usize, Combination, u64)> = Vec::with_capacity(entries.len());
        let (mut share, mut frame) = (0, 0);
        for (combination, count) in entries {
            let (name, fields) = &combination;
            if line.last().is_none_or(|(.., last, _)| last.0 != *name) {
                // All of an entry but its fields and count, with a comma in place of this 0.
                (share, frame) = (0, entry(name, "", 0).canonical().len());
            }
            let bytes = frame + fields.len() + itoa::Buffer::new().format(count).len();
            share += bytes.max(MAX_EVENT_BYTES / MAX_EVENTS);
            line.push((share, bytes, combination, count));
        }
        sort::by_key(&mut line, |(share, ..)| *share);

        let mut room = MAX_EVENT_BYTES - "[".len();
        self.bytes = 0;
        for (_, bytes, combination, count) in line {
            if bytes <= room && self.counts.len() < MAX_EVENTS {
                room -= bytes;
                self.bytes += combination.1.len();
                self.counts.insert(combination, count);
            } else {
                self.dropped += count;
            }
        }
    }

    /// A report's `events`, after [`Self::cut_to_bounds`].
    pub(crate) fn json(&self) -> Json<'_> {
        let entries = self.counts.iter();
        Json::array(entries.map(|((name, fields), count)| entry(name, fields, *count)))
    }
}

fn combination(events: &'static Shape, tape: &[Token]) -> Option<Combination> {
    let [Token::Index(variant), payload @ ..] = tape else {
        return None;
    };
    let event = Table::of_events(events).get(*variant)?;
    let cells = read::cells(&event.table, payload)?;
    let mut fields = write::object(&event.table, &cells).json;
    fields.shrink_to_fit();
    Some((event.variant.name.into(), fields))
}

fn entry<'a>(name: &'a str, fields: &'a str, count: u64) -> Json<'a> {
    Json::object([
        ("count", count.into()),
        ("fields", Json::written(fields)),
        ("name", name.into()),
    ])
}
