//! Hands a value's cells to `telemetry-ops`, which makes attributes and columns of them.

use std::cell::Cell as LocalCell;

use super::{Cell, read};
use crate::manifest::{self, Field};
use crate::shape::{Recorder, Telemetry, Token};
use crate::table::Table;

/// The most tokens that a thread keeps room for.
const MAX_SPARE: usize = 256;

thread_local! {
    /// The last tape, so that a span does not allocate one of its own.
    static SPARE: LocalCell<Vec<Token>> = const { LocalCell::new(Vec::new()) };
}

/// Calls `each` with every key that has a value, in key order. It says whether the value could
/// be read, which it cannot if a `with` function panics or two fields share a key.
pub fn visit<T: Telemetry + ?Sized>(value: &T, mut each: impl FnMut(&'static str, &Cell)) -> bool {
    let table = Table::of(T::SHAPE);
    let mut recorder = Recorder::new();
    recorder.tape = SPARE.try_with(LocalCell::take).unwrap_or_default();
    let cells = (recorder.take_down(value)).then(|| read::cells(table, &recorder.tape));
    if recorder.tape.capacity() <= MAX_SPARE {
        let _ = SPARE.try_with(|spare| spare.set(recorder.tape));
    }
    let Some(cells) = cells.flatten() else {
        return false;
    };
    for &slot in table
        .order
        .iter()
        .filter(|&&slot| cells[slot].is_reported())
    {
        each(&table.keys[slot].name.text, &cells[slot]);
    }
    true
}

/// Every key that [`visit`] can give for a type, in key order. Colliding keys come twice.
pub fn fields_of<T: Telemetry + ?Sized>() -> Vec<Field> {
    manifest::fields(Table::of(T::SHAPE))
}
