//! Writes cells as one flat, canonical object of bounded size.

use std::cmp::Reverse;

use super::cell::Cell;
use crate::table::Table;
use telemetry_format::limits::MAX_CONFIG_BYTES;
use telemetry_format::{json, sort};

/// An object, and what the meta blob says of it.
pub(crate) struct Written {
    pub(crate) json: String,
    pub(super) keys: usize,
    /// The slots of the keys that the sanitizer dropped, in key order.
    pub(super) excluded: Vec<usize>,
    /// Whether a sequence in the object was cut.
    pub(super) cut: bool,
    /// Whether values were dropped to make the object fit.
    pub(super) shrunk: bool,
}

/// An object of any length.
pub(crate) fn object(table: &Table, cells: &[Cell]) -> Written {
    write(table, cells, |_| ())
}

/// An object of at most [`MAX_CONFIG_BYTES`]. The cells of the values that had to go are emptied.
pub(super) fn bounded(table: &Table, cells: &mut [Cell]) -> Written {
    let mut ends = Vec::with_capacity(table.order.len());
    let whole = write(table, cells, |end| ends.push(end));
    if whole.json.len() <= MAX_CONFIG_BYTES {
        return whole;
    }
    // The place of each key and value in the text, with the comma before it.
    let span =
        |position: usize| position.checked_sub(1).map_or(0, |before| ends[before])..ends[position];
    let mut by_length: Vec<_> = table
        .openings
        .iter()
        .enumerate()
        .filter_map(|(position, opening)| {
            Some((
                Reverse(span(position).len().checked_sub(opening.len())?),
                position,
            ))
        })
        .collect();
    // The sort is stable, so ties stay in key order.
    sort::by_key(&mut by_length, |(length, _)| *length);
    let mut length = whole.json.len();
    for (_, position) in by_length {
        if length <= MAX_CONFIG_BYTES {
            break;
        }
        cells[table.order[position]] = Cell::Absent;
        length -= span(position).len();
    }

    let kept = (0..ends.len()).filter(|&position| cells[table.order[position]].is_reported());
    let (mut json, mut keys) = (String::with_capacity(MAX_CONFIG_BYTES), 0);
    json::push_list(&mut json, ['{', '}'], kept, |json, position| {
        json.push_str(&whole.json[span(position)][1..]);
        keys += 1;
    });
    Written {
        json,
        keys,
        excluded: whole.excluded,
        cut: cells.iter().any(Cell::is_cut),
        shrunk: true,
    }
}

/// Tells `note_end` the length of the text after each key of the table, written or not.
#[inline]
fn write(table: &Table, cells: &[Cell], mut note_end: impl FnMut(usize)) -> Written {
    let mut json = String::with_capacity(table.capacity + 2);
    let (mut keys, mut excluded, mut cut) = (0, Vec::new(), false);
    for (&slot, opening) in table.order.iter().zip(&table.openings) {
        match &cells[slot] {
            Cell::Absent => {}
            Cell::Excluded => excluded.push(slot),
            cell => {
                json.push_str(opening);
                cell.write(&mut json);
                keys += 1;
                cut |= cell.is_cut();
            }
        }
        note_end(json.len());
    }
    // The first key's comma, if there is a key, becomes the brace.
    json.replace_range(..keys.min(1), "{");
    json.push('}');
    Written {
        json,
        keys,
        excluded,
        cut,
        shrunk: false,
    }
}
