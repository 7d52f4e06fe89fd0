//! Steps through a report's `tallies`.

use super::cursor::Cursor;
use super::fault::Fault;
use super::parts::{Measured, Tally};
use super::rules::{Key, Rules, shortest};
use crate::kind::Scalar;
use crate::tally::BUCKETS;

pub(super) fn read(cursor: &mut Cursor, rules: &Rules) -> Result<Option<Vec<Tally>>, Fault> {
    let (mut tallies, mut fault) = (Vec::new(), None);
    let length = cursor.array(usize::MAX, |cursor| {
        let tally = tally(cursor, rules).map_err(|found| fault = Some(found));
        tally.ok().map(|tally| tallies.push(tally))
    });
    fault.map_or(Ok(length.map(|_| tallies)), Err)
}

fn tally(cursor: &mut Cursor, rules: &Rules) -> Result<Tally, Fault> {
    const NAME: &str = r#"},"name":"#;
    let malformed = || {
        Fault::undeclared("a tally must be its `by` fields, a `count`, `fields` and a `name` alone")
    };
    cursor.expect(r#"{"by":"#).ok_or_else(malformed)?;
    // The name, which says what the fields may be, comes after them.
    let start = cursor.at;
    cursor.skip_past(NAME).ok_or_else(malformed)?;
    let name = cursor
        .one_of(&rules.event_names)
        .filter(|name| rules.manifest.events[*name].counted_as.is_some());
    let name =
        name.ok_or_else(|| Fault::undeclared("a tally's `name` is not one of the manifest's"))?;
    cursor.at = start;

    let (event, table) = (&rules.manifest.events[name], &rules.events[name]);
    let by = table.read(cursor)?;
    let is_by = by
        .iter()
        .all(|(key, _)| table.keys[*key].field.is_tallied("by"));
    let count = cursor.expect(r#","count":"#).and_then(|()| cursor.whole());
    let count = count.filter(|count| {
        is_by && (*count > 0 || event.is_snapshot()) && cursor.eat(r#","fields":{"#)
    });
    let count = count.ok_or_else(malformed)?;

    let (mut fields, mut measures) = (
        Vec::with_capacity(4 * table.measures.len()),
        table.measures.iter(),
    );
    let first = cursor.at;
    while !cursor.eat(NAME) {
        let separated = cursor.at == first || cursor.eat(",");
        let found = measures
            .find(|(key, ..)| cursor.eat(key))
            .filter(|_| separated);
        let undeclared = || {
            format!(
                "tally {} has a key that the manifest does not declare",
                event.name
            )
        };
        let (_, position, measure) = found.ok_or_else(|| Fault::undeclared(undeclared()))?;
        let key = &table.keys[*position];
        let keep = |measured| fields.push((*position, measured));
        measured(cursor, key, measure.as_deref(), count, keep).ok_or_else(|| {
            Fault::undeclared(format!(
                "tally {} `{}` has a value that the manifest does not declare, or more than the tally counts; it takes {}",
                event.name, key.field.key, key.field.kind_and_values()
            ))
        })?;
    }
    let closed = cursor.eat(&rules.event_names[name]) && cursor.eat("}");
    closed
        .then_some(Tally {
            name,
            by,
            count,
            fields,
        })
        .ok_or_else(malformed)
}

fn measured(
    cursor: &mut Cursor,
    key: &Key,
    measure: Option<&str>,
    count: u64,
    mut keep: impl FnMut(Measured),
) -> Option<()> {
    let value = |cursor: &mut Cursor| cursor.span(|cursor| key.read(cursor));
    match measure {
        None if key.is_number() => return None,
        None => {
            let rest = pairs(cursor, count, value, |value, count| {
                keep(Measured::Value(value, count))
            })?;
            keep(Measured::Rest(rest));
        }
        Some("histogram") => {
            let mut last = None;
            let higher = |cursor: &mut Cursor| {
                let bucket = match cursor.eat("null") {
                    true => None,
                    false => Some(
                        i16::try_from(cursor.integer()?)
                            .ok()
                            .filter(|bucket| BUCKETS.contains(bucket))?,
                    ),
                };
                let before = last.replace(bucket);
                before
                    .is_none_or(|before| before < bucket)
                    .then_some(bucket)
            };
            pairs(cursor, count, higher, |bucket, count| {
                keep(Measured::Bucket(bucket, count))
            })?;
        }
        Some("max") => keep(Measured::Max(
            value(cursor).filter(|span| cursor.text(span.clone()) != "null")?,
        )),
        Some(_) => keep(Measured::Sum(
            cursor.span(|cursor| sum(cursor, key.kind.scalar))?,
        )),
    }
    Some(())
}

/// Steps over pairs of a value and its count, and gives `most` less the sum of the counts.
fn pairs<T>(
    cursor: &mut Cursor,
    mut most: u64,
    mut value: impl FnMut(&mut Cursor) -> Option<T>,
    mut keep: impl FnMut(T, u64),
) -> Option<u64> {
    cursor.array(usize::MAX, |cursor| {
        let value = cursor.expect("[").and_then(|()| value(cursor))?;
        let count = cursor
            .expect(",")
            .and_then(|()| cursor.whole())
            .filter(|count| *count > 0)?;
        most = most.checked_sub(count)?;
        keep(value, count);
        cursor.expect("]")
    })?;
    Some(most)
}

fn sum(cursor: &mut Cursor, scalar: Scalar) -> Option<()> {
    let fits = match scalar {
        Scalar::Unsigned { .. } | Scalar::Count => cursor.integer()? >= 0,
        Scalar::Signed { .. } => i64::try_from(cursor.integer()?).is_ok(),
        Scalar::F32 | Scalar::F64 => shortest::<f64>(cursor.numeral())?.is_finite(),
        Scalar::Duration => (0.0..=f64::MAX).contains(&shortest(cursor.numeral())?),
        Scalar::Bool | Scalar::Enum => false,
    };
    fits.then_some(())
}
