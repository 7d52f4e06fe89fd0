//! The one writer of canonical JSON.
//!
//! serde_json is not used: its output depends on features that any crate of the host can turn on.

use std::borrow::Cow;
use std::cmp::Ordering;

use sha2::{Digest, Sha256};

use crate::sort;

/// A value that has been read, or is about to be written.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "these are JSON's own")]
pub enum Json<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(u64),
    Text(Cow<'a, str>),
    Array(Vec<Self>),
    Object(Vec<(Cow<'a, str>, Self)>),
    /// Canonical JSON that was written earlier.
    Written(Cow<'a, str>),
}

impl<'a> Json<'a> {
    /// An array of these items.
    pub fn array(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }

    /// An object of these members, in any order.
    pub fn object(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Object(
            members
                .into_iter()
                .map(|(key, value)| (key.into(), value))
                .collect(),
        )
    }

    /// Canonical JSON that was written earlier.
    pub fn written(json: impl Into<Cow<'a, str>>) -> Self {
        Self::Written(json.into())
    }

    /// A finite number, in its shortest form.
    pub fn float(number: f64) -> Self {
        Self::written(ryu_js::Buffer::new().format_finite(number).to_owned())
    }

    /// The canonical text.
    pub fn canonical(self) -> String {
        let mut out = String::new();
        self.write(&mut out);
        out
    }

    /// Appends the canonical text.
    pub fn write(self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(value) => push_bool(out, value),
            Self::Number(value) => out.push_str(itoa::Buffer::new().format(value)),
            Self::Text(text) => push_text(out, &text),
            Self::Written(json) => out.push_str(&json),
            Self::Array(items) => push_list(out, ['[', ']'], items, |out, item| item.write(out)),
            Self::Object(mut members) => {
                sort::by(&mut members, |one, other| order(&one.0, &other.0));
                push_list(out, ['{', '}'], members, |out, (key, value)| {
                    push_text(out, &key);
                    out.push(':');
                    value.write(out);
                });
            }
        }
    }
}

impl From<bool> for Json<'_> {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<u64> for Json<'_> {
    fn from(value: u64) -> Self {
        Self::Number(value)
    }
}

impl<'a> From<&'a str> for Json<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Json<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// A JSON string.
pub fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    push_text(&mut out, text);
    out
}

/// The order of keys and of sorted text: by UTF-16 code units.
pub fn order(one: &str, other: &str) -> Ordering {
    // UTF-16 sorts as UTF-8's bytes do, except that U+E000 to U+FFFF, which start with these bytes,
    // come last.
    let rank = |byte: u8| (matches!(byte, 0xee | 0xef), byte);
    match one
        .bytes()
        .zip(other.bytes())
        .find(|(one, other)| one != other)
    {
        Some((one, other)) => rank(one).cmp(&rank(other)),
        None => one.len().cmp(&other.len()),
    }
}

/// The distinct values, in that order.
pub fn sorted<'a>(values: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut values: Vec<String> = values.map(str::to_owned).collect();
    sort::by(&mut values, |one, other| order(one, other));
    values.dedup();
    values
}

/// Appends items between two brackets, with commas.
#[inline]
pub fn push_list<T>(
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

/// Appends `true` or `false`.
#[inline]
pub fn push_bool(out: &mut String, value: bool) {
    match value {
        true => out.push_str("true"),
        false => out.push_str("false"),
    }
}

/// Appends a JSON string.
pub fn push_text(out: &mut String, text: &str) {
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

/// Two lower-case digits for each byte.
pub fn hex(bytes: &[u8]) -> String {
    let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
    let mut out = String::with_capacity(bytes.len() * 2);
    for byte in bytes {
        out.extend([digit(byte >> 4), digit(byte & 15)]);
    }
    out
}

/// SHA-256, in lower-case hex.
pub fn digest(json: &str) -> String {
    hex(&Sha256::digest(json))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_order_is_that_of_utf16() {
        let letters = "\0a\u{7f}\u{80}\u{7ff}\u{800}\u{d7ff}\u{e000}\u{efff}\u{f000}\u{ffff}\u{10000}\u{10ffff}";
        let letters = || letters.chars().map(String::from).chain([String::new()]);
        let pairs = letters().flat_map(|first| letters().map(move |next| first.clone() + &next));
        let texts = Vec::from_iter(pairs);
        for one in &texts {
            for other in &texts {
                let expected = one.encode_utf16().cmp(other.encode_utf16());
                assert_eq!(super::order(one, other), expected, "{one:?} {other:?}");
            }
        }
    }
}
