//! The rules for a table of keys.
//!
//! A change narrows only if the new value can be worked out from the old one.

use super::changes::{Diff, Subject, described, paired};
use super::rule::Rule;
use crate::kind::{Kind, Layer, Scalar};
use crate::manifest::Field;
use crate::sort;

impl Diff {
    pub(super) fn fields(&mut self, place: &str, old: &[Field], new: &[Field]) {
        let mut pairs = paired(old, new, |field| &field.key);
        // A key with `was` is compared with its old name, if no key has that name any more.
        for field in new {
            let position = |key| pairs.binary_search_by_key(&key, |(own, _)| *own);
            if let Some(was) = &field.was
                && let (Ok(from), Ok(to)) = (position(was), position(&field.key))
                && let ([before @ Some(_), None], [None, _]) = (pairs[from].1, pairs[to].1)
                && keeps_conditions(field, was, [old, new])
            {
                (pairs[from].1, pairs[to].1) = ([None, None], [before, Some(field)]);
            }
        }
        for (key, pair) in pairs {
            let [added, removed] = match (place, &**key) {
                ("report", "overridden") => [Rule::OVERRIDDEN_ADDED, Rule::OVERRIDDEN_REMOVED],
                _ => [Rule::KEY_ADDED, Rule::KEY_REMOVED],
            };
            let mut subject = self.at(place, key);
            match pair {
                [Some(old), Some(new)] => compare(&mut subject, old, new),
                [None, Some(new)] => subject.note(added, introduction(new)),
                [Some(_), None] => subject.note(removed, "is no longer collected"),
                [None, None] => {}
            }
        }
    }
}

/// A key under a variant or an optional struct is sent by only some. If it has left that place, it
/// counts as a new key.
fn keeps_conditions(field: &Field, was: &str, [old, new]: [&[Field]; 2]) -> bool {
    // The variant of `outer` that `key` is under, or nothing for a struct.
    fn under<'a>(outer: &Field, key: &'a str) -> Option<&'a str> {
        let rest = key
            .strip_prefix(&outer.key)?
            .trim_start_matches("[]")
            .strip_prefix('.')?;
        rest.split(['.', '['])
            .next()
            .map(|name| if outer.allowed.is_some() { name } else { "" })
    }
    old.iter()
        .filter_map(|outer| Some((outer, under(outer, was)?)))
        .all(|(before, variant)| {
            let is_same =
                |now: &&Field| now.key == before.key || now.was.as_ref() == Some(&before.key);
            new.iter()
                .filter(is_same)
                .any(|now| under(now, &field.key) == Some(variant))
        })
}

/// What a new key collects.
fn introduction(field: &Field) -> String {
    let kind = field.kind_and_values();
    described(
        &format!("is now collected as {kind}"),
        &field.description_with_notes(),
    )
}

fn compare(subject: &mut Subject, old: &Field, new: &Field) {
    if old.key == new.key {
        subject.text(
            Rule::DESCRIPTION_CHANGED,
            "former key",
            old.was.as_ref(),
            new.was.as_ref(),
        );
    } else {
        subject.note(Rule::KEY_RENAMED, format!("was `{}`", old.key));
    }
    if old.reducer == new.reducer {
        kind(subject, old, new);
        allowed(subject, old, new);
    } else {
        reducer(subject, old, new);
    }
    subject.notes(&old.notes(), &new.notes());
    subject.unknown(&old.unknown, &new.unknown);
}

fn now_and_before(old: &Field, new: &Field) -> String {
    format!(
        "is now {}, and was {}",
        new.kind_and_values(),
        old.kind_and_values()
    )
}

fn kind(subject: &mut Subject, old: &Field, new: &Field) {
    if old.kind != new.kind {
        let rule = match Kind::parse(&old.kind).zip(Kind::parse(&new.kind)) {
            None => Rule::NOT_UNDERSTOOD,
            Some((old, new)) if scalar_holds(old.scalar, new.scalar) && layers_hold(&old, &new) => {
                Rule::KIND_NARROWED
            }
            Some(_) => Rule::KIND_WIDENED,
        };
        subject.note(rule, now_and_before(old, new));
    }
    match (old.nullable, new.nullable) {
        (false, true) => subject.note(Rule::NULL_ADDED, "can now be null"),
        (true, false) => subject.note(Rule::NULL_REMOVED, "can no longer be null"),
        _ => {}
    }
}

fn scalar_holds(outer: Scalar, inner: Scalar) -> bool {
    use Scalar::{F32, F64, Signed, Unsigned};
    match (outer, inner) {
        (Unsigned { bits: outer }, Unsigned { bits })
        | (Signed { bits: outer }, Signed { bits }) => bits <= outer,
        (Signed { bits: outer }, Unsigned { bits }) => bits < outer,
        _ => outer == inner || (outer, inner) == (F64, F32),
    }
}

fn layers_hold(outer: &Kind, inner: &Kind) -> bool {
    let holds = |(outer, inner): (&Layer, &Layer)| {
        (outer.nullable || !inner.nullable)
            && (outer.length.is_none() || outer.length == inner.length)
    };
    outer.layers.len() == inner.layers.len() && outer.layers.iter().zip(&inner.layers).all(holds)
}

fn allowed(subject: &mut Subject, old: &Field, new: &Field) {
    let (before, now) = match (&old.allowed, &new.allowed) {
        (Some(before), Some(now)) if before != now => (before, now),
        (Some(_), None) | (None, Some(_)) if old.kind == new.kind => {
            return subject.note(
                Rule::NOT_UNDERSTOOD,
                "gained or lost its list of allowed values",
            );
        }
        _ => return,
    };
    let rules = match new.reducers().last() {
        Some(&"bucket") => return buckets(subject, before, now),
        Some(&"allow") => [Rule::VALUE_ADDED, Rule::VALUE_REMOVED],
        _ => [Rule::VARIANT_ADDED, Rule::VARIANT_REMOVED],
    };
    subject.values(rules, before, now);
}

/// Any new edge widens, since it tells apart values that were alike, even if other edges go.
fn buckets(subject: &mut Subject, before: &[String], now: &[String]) {
    let has_more =
        |one: &[&str], other: &[&str]| one.iter().any(|edge| other.binary_search(edge).is_err());
    let rule = match edges(before).zip(edges(now)) {
        Some((before, now)) if has_more(&now, &before) => Rule::BUCKETS_FINER,
        Some((before, now)) if has_more(&before, &now) => Rule::BUCKETS_COARSER,
        _ => Rule::NOT_UNDERSTOOD,
    };
    subject.note(
        rule,
        format!(
            "now has the buckets {}, and had {}",
            now.join(" "),
            before.join(" ")
        ),
    );
}

/// The edges, sorted as text, if the labels are a gapless chain such as `<8`, `8..64`, `>=64`.
fn edges(labels: &[String]) -> Option<Vec<&str>> {
    let [lowest, between @ .., highest] = labels else {
        return None;
    };
    let mut edge = lowest.strip_prefix('<')?;
    let mut edges = vec![edge];
    for label in between {
        edge = label.strip_prefix(edge)?.strip_prefix("..")?;
        edges.push(edge);
    }
    sort::by_key(&mut edges, |edge| *edge);
    (highest.strip_prefix(">=") == Some(edge)).then_some(edges)
}

fn reducer(subject: &mut Subject, old: &Field, new: &Field) {
    let (before, now) = (old.reducers(), new.reducers());
    let rule = if follows_from(old, new).unwrap_or(false) {
        Rule::REDUCER_ADDED
    } else if now.len() < before.len() && now.iter().all(|name| before.contains(name)) {
        Rule::REDUCER_REMOVED
    } else {
        Rule::REDUCER_CHANGED
    };
    subject.note(rule, now_and_before(old, new));
}

/// Whether the new reducers only take away from what the old value told. A new `with` never
/// counts: it is the host's code, and can read what was unmarked.
fn follows_from(old: &Field, new: &Field) -> Option<bool> {
    let (was, is) = (Kind::parse(&old.kind)?, Kind::parse(&new.kind)?);
    let (before, now) = (old.reducers(), new.reducers());
    let shared = before
        .iter()
        .zip(&now)
        .take_while(|(one, other)| one == other)
        .count();
    let (dropped, added) = (&before[shared..], &now[shared..]);
    let keeps_source = dropped
        .iter()
        .all(|name| ["values", "allow", "count", "bucket"].contains(name));
    let has_length = was.scalar == Scalar::Count || !was.layers.is_empty();
    // An array of enums or floats can be excluded, and one of a fixed length tells none.
    let tells_length = was
        .layers
        .first()
        .map_or(was.scalar == Scalar::Count, |outer| {
            outer.length.is_none()
                && !matches!(was.scalar, Scalar::Enum | Scalar::F32 | Scalar::F64)
        });
    let no_new_null = old.nullable || !new.nullable;
    let is_one = |scalar| is.scalar == scalar && is.layers.is_empty();
    let is_bucketed =
        is.scalar == Scalar::Enum && edges(new.allowed.as_deref().unwrap_or_default()).is_some();
    let was_number = !matches!(was.scalar, Scalar::Bool | Scalar::Enum);
    let result_follows = match added {
        ["bucket"] => dropped.is_empty() && was_number && is_bucketed && layers_hold(&was, &is),
        ["allow"] => {
            let was_integer = matches!(was.scalar, Scalar::Unsigned { .. } | Scalar::Signed { .. });
            dropped.is_empty() && was_integer && is.scalar == Scalar::Enum && layers_hold(&was, &is)
        }
        ["count"] => tells_length && is_one(Scalar::Count),
        ["count", "bucket"] => tells_length && is_bucketed && is.layers.is_empty(),
        ["presence"] => {
            (old.nullable || has_length || was.scalar == Scalar::Bool) && is_one(Scalar::Bool)
        }
        // A boolean may be an optional struct, and an enum may have payloads: `!=` sees into both.
        ["changed"] => {
            let plain_number = was_number && was.scalar != Scalar::Count && was.layers.is_empty();
            dropped.is_empty() && plain_number && is_one(Scalar::Bool)
        }
        _ => false,
    };
    Some(keeps_source && no_new_null && result_follows)
}
