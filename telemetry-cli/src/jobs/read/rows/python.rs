//! Reads JSON as Python writes it, with `NaN` and `Infinity`, which the contract's own tools take.

const NOT_FINITE: [&[u8]; 3] = [b"NaN", b"Infinity", b"-Infinity"];

/// Calls `parse` with the JSON. If that fails, `stand_in` replaces each of those words, and
/// `parse` is called again.
pub(crate) fn parse<T>(
    json: &[u8],
    stand_in: &str,
    mut parse: impl FnMut(&[u8]) -> serde_json::Result<T>,
) -> serde_json::Result<T> {
    parse(json).or_else(|_| parse(&replaced(json, stand_in)))
}

fn replaced(mut json: &[u8], stand_in: &str) -> Vec<u8> {
    let (mut out, mut in_string) = (Vec::with_capacity(json.len()), false);
    while let Some(&byte) = json.first() {
        let after_word = NOT_FINITE.iter().find_map(|word| json.strip_prefix(*word));
        if let (Some(rest), false) = (after_word, in_string) {
            // The spaces keep the stand-in from joining its neighbours into one number.
            out.extend(format!(" {stand_in} ").bytes());
            json = rest;
            continue;
        }
        in_string ^= byte == b'"';
        let (kept, rest) = json.split_at(json.len().min(if byte == b'\\' { 2 } else { 1 }));
        out.extend(kept);
        json = rest;
    }
    out
}
