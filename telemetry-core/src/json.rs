//! Writes JSON in the canonical form of RFC 8785, and digests it.
//!
//! serde_json is not used: its output depends on features that any crate of the host can turn on.

use std::cmp::Ordering;

use sha2::{Digest, Sha256};

#[derive(Clone)]
pub(crate) enum Json<'a> {
    Null,
    Bool(bool),
    Number(u64),
    Text(&'a str),
    Array(Vec<Self>),
    Object(Vec<(&'a str, Self)>),
    /// Canonical JSON that was written earlier.
    Written(&'a str),
}

impl<'a> Json<'a> {
    pub(crate) fn optional(text: Option<&'a str>) -> Self {
        text.map_or(Self::Null, Self::Text)
    }

    pub(crate) fn texts<T: AsRef<str> + 'a>(texts: impl IntoIterator<Item = &'a T>) -> Self {
        Self::Array(
            texts
                .into_iter()
                .map(|text| Self::Text(text.as_ref()))
                .collect(),
        )
    }

    pub(crate) fn canonical(self) -> String {
        self.canonical_in(String::new())
    }

    /// Appends to `out`, whose room the caller has guessed.
    pub(crate) fn canonical_in(self, mut out: String) -> String {
        self.write(&mut out);
        out
    }

    fn write(self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(value) => push_bool(out, value),
            Self::Number(value) => out.push_str(itoa::Buffer::new().format(value)),
            Self::Text(text) => push_text(out, text),
            Self::Written(json) => out.push_str(json),
            Self::Array(items) => push_list(out, ['[', ']'], items, |out, item| item.write(out)),
            Self::Object(mut members) => {
                members.sort_by(|one, other| order(one.0, other.0));
                push_list(out, ['{', '}'], members, |out, (key, value)| {
                    push_text(out, key);
                    out.push(':');
                    value.write(out);
                });
            }
        }
    }
}

/// The order of keys and of sorted text: by UTF-16 code units.
pub fn order(one: &str, other: &str) -> Ordering {
    match one.is_ascii() || other.is_ascii() {
        true => one.cmp(other),
        false => one.encode_utf16().cmp(other.encode_utf16()),
    }
}

/// The distinct values, in that order.
pub(crate) fn sorted<'a>(values: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut values: Vec<String> = values.map(str::to_owned).collect();
    values.sort_by(|one, other| order(one, other));
    values.dedup();
    values
}

#[inline]
pub(crate) fn push_list<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    mut push: impl FnMut(&mut String, T),
) {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        push(out, item);
    }
    out.push(close);
}

#[inline]
pub(crate) fn push_bool(out: &mut String, value: bool) {
    match value {
        true => out.push_str("true"),
        false => out.push_str("false"),
    }
}

pub(crate) fn push_text(out: &mut String, text: &str) {
    // Looking at every byte, with no early exit, lets the compiler take many at a time.
    if text.bytes().fold(true, |plain, byte| {
        plain & !matches!(byte, ..b' ' | b'"' | b'\\')
    }) {
        return out.extend(["\"", text, "\""]);
    }
    out.push('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => out.extend(['\\', letter]),
            '\u{8}' => out.push_str("\\b"),
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\u{c}' => out.push_str("\\f"),
            '\r' => out.push_str("\\r"),
            ..' ' => out.extend(["\\u00", &hex(&[letter as u8])]),
            _ => out.push(letter),
        }
    }
    out.push('"');
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
    let mut out = String::with_capacity(bytes.len() * 2);
    for byte in bytes {
        out.extend([digit(byte >> 4), digit(byte & 15)]);
    }
    out
}

/// SHA-256, in lower-case hex.
pub(crate) fn digest(json: &str) -> String {
    hex(&Sha256::digest(json))
}
