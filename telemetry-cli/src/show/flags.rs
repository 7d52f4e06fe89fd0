//! What a reviewer should look at twice, and the reducer that would settle it.

use schemars::JsonSchema;
use serde::Serialize;
use telemetry_core::__tools::{Field, Kind, Scalar};

/// Words in the names of numbers that tend to be the same for one user, and to differ between two.
const IDENTIFYING: [&str; 22] = [
    "seed",
    "seeds",
    "id",
    "ids",
    "uid",
    "gid",
    "pid",
    "uuid",
    "guid",
    "port",
    "ports",
    "token",
    "key",
    "secret",
    "salt",
    "hash",
    "checksum",
    "serial",
    "ip",
    "address",
    "timestamp",
    "pin",
];

/// A reason to look at a key twice.
#[derive(Serialize, JsonSchema)]
pub(super) struct Flag {
    /// `wide_number`, `integer_sequence`, `identifying_name`, `no_description` or `unknown_kind`.
    pub(super) flag: &'static str,
    /// What could go wrong.
    pub(super) risk: String,
    /// What to write instead.
    pub(super) fix: &'static str,
}

pub(super) fn of(field: &Field, kind: Option<&Kind>) -> Vec<Flag> {
    let by_kind = match kind {
        Some(kind) => [
            identifying_name(field, kind),
            integer_sequence(kind).or_else(|| wide_number(kind)),
        ],
        None => [
            flag(
                "unknown_kind",
                "this program does not know the kind",
                "update `telemetry`",
            ),
            None,
        ],
    };
    by_kind
        .into_iter()
        .chain([no_description(field)])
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

fn integer_sequence(kind: &Kind) -> Option<Flag> {
    let integer = matches!(
        kind.scalar,
        Scalar::Unsigned { .. } | Scalar::Signed { .. } | Scalar::Count
    );
    let risk = "a list of integers can hold tokens of text, or ids";
    flag("integer_sequence", risk, "`count`, or `bucket = [..]`")
        .filter(|_| integer && !kind.layers.is_empty())
}

/// A key that is reduced to a boolean, a count or a listed value is past this worry.
fn identifying_name(field: &Field, kind: &Kind) -> Option<Flag> {
    if matches!(kind.scalar, Scalar::Bool | Scalar::Enum | Scalar::Count) {
        return None;
    }
    let word = words(&field.key)
        .into_iter()
        .find(|word| IDENTIFYING.contains(&word.as_str()))?;
    let risk = format!("a number named \"{word}\" tends to identify its user");
    flag(
        "identifying_name",
        &risk,
        "`presence` or `changed = DEFAULT`",
    )
}

fn no_description(field: &Field) -> Option<Flag> {
    flag(
        "no_description",
        "users cannot tell what it means",
        "a doc comment on the field",
    )
    .filter(|_| field.description.trim().is_empty())
}

/// The words of a key in any of serde's cases, in lower case.
fn words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in key.chars() {
        if letter.is_uppercase()
            && spaced.ends_with(|before: char| before.is_lowercase() || before.is_numeric())
        {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
