//! Writes cells as one flat, canonical object of bounded size.

use std::cmp::Reverse;

use super::cell::Cell;
use crate::table::Table;

/// No config's JSON is longer.
pub(crate) const MAX_BYTES: usize = 64 << 10;

pub(crate) fn object(table: &Table, cells: &[Cell]) -> String {
    let mut out = String::with_capacity(table.capacity + 2);
    out.push('{');
    for &slot in &table.order {
        let cell = &cells[slot];
        if cell.is_reported() {
            out.push_str(&table.keys[slot].name.json);
            out.push(':');
            cell.write(&mut out);
            out.push(',');
        }
    }
    if out.ends_with(',') {
        out.pop();
    }
    out.push('}');
    out
}

/// Drops the longest values from an object of `length` bytes until it fits.
pub(super) fn shrink(table: &Table, cells: &mut [Cell], mut length: usize) {
    let mut values: Vec<(usize, usize)> = (table.order.iter())
        .filter(|&&slot| cells[slot].is_reported())
        .map(|&slot| (slot, cells[slot].to_json().len()))
        .collect();
    // The sort is stable, so ties stay in key order.
    values.sort_by_key(|&(_, bytes)| Reverse(bytes));
    for (slot, bytes) in values {
        if length <= MAX_BYTES {
            break;
        }
        cells[slot] = Cell::Absent;
        length = length.saturating_sub(table.keys[slot].name.json.len() + ":,".len() + bytes);
    }
}
