//! The events of the next report, within their bounds.

use std::collections::BTreeMap;

use crate::capture::{read, write};
use crate::json::Json;
use crate::limits::MAX_EVENTS;
use crate::shape::{Shape, Token};
use crate::table::Table;

const MAX_BYTES: usize = 64 << 10;

pub(super) struct Ledger {
    shape: &'static Shape,
    /// By name and the JSON of the fields.
    counts: BTreeMap<(&'static str, String), u64>,
    bytes: usize,
    dropped: u64,
}

pub(super) struct Drained {
    /// A report's `events`.
    pub(super) json: String,
    pub(super) counted: u64,
    pub(super) dropped: u64,
}

impl Ledger {
    pub(super) const fn new(shape: &'static Shape) -> Self {
        Self {
            shape,
            counts: BTreeMap::new(),
            bytes: 0,
            dropped: 0,
        }
    }

    pub(super) fn add(&mut self, tape: &[Token], count: u64) {
        // A skipped variant is not to be reported, not even as lost.
        if tape == [Token::Excluded] {
            return;
        }
        let Some(key) = self.name_and_fields(tape) else {
            self.dropped += count;
            return;
        };
        let bytes = self.bytes + key.0.len() + key.1.len();
        if let Some(total) = self.counts.get_mut(&key) {
            *total += count;
        } else if self.counts.len() < MAX_EVENTS && bytes <= MAX_BYTES {
            self.bytes = bytes;
            self.counts.insert(key, count);
        } else {
            self.dropped += count;
        }
    }

    fn name_and_fields(&self, tape: &[Token]) -> Option<(&'static str, String)> {
        let [Token::Index(variant), payload @ ..] = tape else {
            return None;
        };
        let event = Table::of_events(self.shape).get(*variant)?;
        let cells = read::cells(&event.table, payload)?;
        Some((event.variant.name, write::object(&event.table, &cells).json))
    }

    /// Only now are the counts' digits known, so this is where the bound on bytes is exact.
    pub(super) fn drain(&mut self) -> Drained {
        let Self {
            counts,
            mut dropped,
            ..
        } = std::mem::replace(self, Self::new(self.shape));
        let (mut entries, mut counted, mut bytes) = (Vec::new(), 0, "[".len());
        for ((name, fields), count) in counts {
            let entry = Json::Object(vec![
                ("count", Json::Number(count)),
                ("fields", Json::Written(&fields)),
                ("name", Json::Text(name)),
            ]);
            let entry = entry.canonical();
            if bytes + entry.len() < MAX_BYTES {
                bytes += entry.len() + ",".len();
                counted += count;
                entries.push(entry);
            } else {
                dropped += count;
            }
        }
        Drained {
            json: format!("[{}]", entries.join(",")),
            counted,
            dropped,
        }
    }
}
