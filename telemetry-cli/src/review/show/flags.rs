//! What a reviewer should look at twice, and the reducer that would settle it.

use serde::Serialize;
use telemetry_format::manifest::Field;
use telemetry_format::text::line;
use telemetry_format::{Kind, Scalar};

/// A reason to look at a key twice.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub(super) struct Flag {
    /// `wide_number`, `integer_sequence`, `identifying_name`, `computed_number`, `no_description`
    /// or `not_understood`.
    pub(super) flag: &'static str,
    /// What could go wrong.
    pub(super) risk: String,
    /// What to write instead.
    pub(super) fix: &'static str,
}

pub(super) fn of(field: &Field, kind: Option<&Kind>) -> Vec<Flag> {
    let mut flags = Vec::new();
    if let Some(kind) = kind {
        flags.extend(identifying_name(field));
        flags.extend(match field.tallied.is_empty() {
            true => integer_sequence(kind).or_else(|| wide_number(kind)),
            false => exact_total(field),
        });
        flags.extend(computed_number(field, kind));
    } else {
        flags.push(not_understood("this program does not know the kind"));
    }
    flags.extend(no_description(field));
    flags.extend(unknown(field.unknown.keys()));
    flags
}

fn flag(flag: &'static str, risk: &str, fix: &'static str) -> Flag {
    let risk = risk.to_owned();
    Flag { flag, risk, fix }
}

fn not_understood(risk: &str) -> Flag {
    flag("not_understood", risk, "update `telemetry`")
}

/// Sixteen bits are too few to tell a large fleet's members apart on their own.
fn wide_number(kind: &Kind) -> Option<Flag> {
    let fix = match kind.scalar {
        Scalar::Bool | Scalar::Enum => return None,
        Scalar::Unsigned { bits: ..=16 } | Scalar::Signed { bits: ..=16 } => return None,
        Scalar::Count => "`count, bucket = [..]`",
        _ => "`bucket = [..]`",
    };
    let risk = "an unusual exact number can single out one user";
    Some(flag("wide_number", risk, fix))
}

/// Even a narrow field has a wide sum, and the sum of a single event is that event's exact number.
fn exact_total(field: &Field) -> Option<Flag> {
    let risk = "an exact sum or maximum can single out one user, or one request";
    let is_exact = field.is_tallied("sum") || field.is_tallied("max");
    is_exact.then(|| flag("wide_number", risk, "`histogram` or `bucket = [..]`"))
}

fn integer_sequence(kind: &Kind) -> Option<Flag> {
    let is_integer = matches!(
        kind.scalar,
        Scalar::Unsigned { .. } | Scalar::Signed { .. } | Scalar::Count
    );
    let risk = "a list of integers can hold tokens of text, or ids";
    let fix = "`bucket = [..]`, or `count` on the sequence";
    (is_integer && !kind.layers.is_empty()).then(|| flag("integer_sequence", risk, fix))
}

fn identifying_name(field: &Field) -> Option<Flag> {
    let word = field.identifying_word()?;
    let risk = format!("a number named \"{word}\" tends to identify its user");
    let fix = "`changed = DEFAULT`, or `presence` on an `Option`";
    Some(flag("identifying_name", &risk, fix))
}

/// No manifest shows what a function reads, or that its body has changed.
fn computed_number(field: &Field, kind: &Kind) -> Option<Flag> {
    let is_number = !matches!(kind.scalar, Scalar::Bool | Scalar::Enum);
    let risk = "the host's code computes this number, from anything it can reach";
    let fix = "read the function, and add `bucket = [..]`";
    (is_number && field.reducers().contains(&"with")).then(|| flag("computed_number", risk, fix))
}

/// Properties that a later release wrote may tell of more that is collected.
pub(super) fn unknown<'a>(names: impl Iterator<Item = &'a String>) -> Option<Flag> {
    let names = Vec::from_iter(names.map(|name| format!("`{}`", line(name)))).join(", ");
    let risk = format!("this program does not know {names}, so its bound may be too low");
    (!names.is_empty()).then(|| not_understood(&risk))
}

fn no_description(field: &Field) -> Option<Flag> {
    let risk = "users cannot tell what it means";
    let is_missing = field.description.trim().is_empty();
    is_missing.then(|| flag("no_description", risk, "a doc comment on the field"))
}
