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
    let by_kind = match kind {
        Some(kind) => [
            identifying_name(field),
            match field.tallied.is_empty() {
                true => integer_sequence(kind).or_else(|| wide_number(kind)),
                false => exact_total(field),
            },
        ],
        None => [
            flag(
                "not_understood",
                "this program does not know the kind",
                "update `telemetry`",
            ),
            None,
        ],
    };
    by_kind
        .into_iter()
        .chain([
            computed_number(field, kind),
            no_description(field),
            unknown(field.unknown.keys()),
        ])
        .flatten()
        .collect()
}

fn flag(flag: &'static str, risk: &str, fix: &'static str) -> Option<Flag> {
    let risk = risk.to_owned();
    Some(Flag { flag, risk, fix })
}

/// Sixteen bits are too few to tell a large fleet's members apart on their own.
fn wide_number(kind: &Kind) -> Option<Flag> {
    let fix = match kind.scalar {
        Scalar::Bool
        | Scalar::Enum
        | Scalar::Unsigned { bits: ..=16 }
        | Scalar::Signed { bits: ..=16 } => {
            return None;
        }
        Scalar::Count => "`count, bucket = [..]`",
        _ => "`bucket = [..]`",
    };
    flag(
        "wide_number",
        "an unusual exact number can single out one user",
        fix,
    )
}

/// However narrow the field, a sum has all the digits; and of one event, it is that event's number.
fn exact_total(field: &Field) -> Option<Flag> {
    let risk = "an exact sum or maximum can single out one user, or one request";
    flag("wide_number", risk, "`histogram` or `bucket = [..]`")
        .filter(|_| field.is_tallied("sum") || field.is_tallied("max"))
}

fn integer_sequence(kind: &Kind) -> Option<Flag> {
    let integer = matches!(
        kind.scalar,
        Scalar::Unsigned { .. } | Scalar::Signed { .. } | Scalar::Count
    );
    let risk = "a list of integers can hold tokens of text, or ids";
    flag(
        "integer_sequence",
        risk,
        "`bucket = [..]`, or `count` on the sequence",
    )
    .filter(|_| integer && !kind.layers.is_empty())
}

fn identifying_name(field: &Field) -> Option<Flag> {
    let word = field.identifying_word()?;
    let risk = format!("a number named \"{word}\" tends to identify its user");
    flag(
        "identifying_name",
        &risk,
        "`changed = DEFAULT`, or `presence` on an `Option`",
    )
}

/// No manifest shows what a function reads, or that its body has changed.
fn computed_number(field: &Field, kind: Option<&Kind>) -> Option<Flag> {
    let number = !matches!(kind?.scalar, Scalar::Bool | Scalar::Enum);
    let risk = "the host's code computes this number, from anything it can reach";
    flag(
        "computed_number",
        risk,
        "read the function, and add `bucket = [..]`",
    )
    .filter(|_| number && field.reducers().contains(&"with"))
}

/// Properties that a later release wrote may tell of more that is collected.
pub(super) fn unknown<'a>(names: impl Iterator<Item = &'a String>) -> Option<Flag> {
    let names: Vec<String> = names.map(|name| format!("`{}`", line(name))).collect();
    let risk = format!(
        "this program does not know {}, so its bound may be too low",
        names.join(", ")
    );
    flag("not_understood", &risk, "update `telemetry`").filter(|_| !names.is_empty())
}

fn no_description(field: &Field) -> Option<Flag> {
    flag(
        "no_description",
        "users cannot tell what it means",
        "a doc comment on the field",
    )
    .filter(|_| field.description.trim().is_empty())
}
