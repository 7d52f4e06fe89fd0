//! Small pieces of SQL. They keep a manifest's text from acting as SQL.

use crate::fleet::report::{Outline, OutlinedKey};

/// A string in ClickHouse's SQL. It holds no line break, and nothing that acts on a terminal.
pub(super) fn literal(text: &str) -> String {
    let mut out = String::from("'");
    for byte in text.bytes() {
        match byte {
            b'\'' | b'\\' => out.extend(['\\', byte.into()]),
            b' '..=b'~' => out.push(byte.into()),
            _ => out += &format!("\\x{byte:02X}"),
        }
    }
    out + "'"
}

/// An array of strings, which has that type even if it is empty.
pub(super) fn strings(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let literals = Vec::from_iter(texts.into_iter().map(|text| literal(text.as_ref())));
    match literals.is_empty() {
        true => "emptyArrayString()".to_owned(),
        false => format!("[{}]", literals.join(", ")),
    }
}

/// An array with `section/key` of each of these keys.
pub(super) fn places(outline: &Outline, is_wanted: impl Fn(&OutlinedKey) -> bool) -> String {
    strings(
        outline
            .keys
            .iter()
            .filter(|key| is_wanted(key))
            .map(|key| &key.place),
    )
}

/// An expression for this JSON as ClickHouse spells what it has parsed.
pub(super) fn respelled(json: &str) -> String {
    format!("coalesce(nullIf(JSONExtractRaw({json}), ''), {json})")
}

/// An expression for this JSON without the quotes around its large integers.
pub(super) fn unquoted(json: &str) -> String {
    format!(r#"replaceRegexpAll({json}, '"(-?[0-9]{{16,}})"', '\\1')"#)
}

/// An expression for the items of this JSON at any depth. What is no list is its own only item.
pub(super) fn leaves(json: &str) -> String {
    format!(r#"extractAll({json}, '"(?:[^"\\\\]|\\\\.)*"|[^][,]+')"#)
}
