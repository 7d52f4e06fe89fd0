//! Values and descriptions, as a reader would say them.

use maud::{Markup, html};
use serde_json::Value;
use telemetry_format::text::line;

use crate::fleet::report::answer::{Distribution, Share, Summed};
use crate::fleet::report::keys::scale::BINARY_UNITS;
use crate::fleet::report::words::{self, grouped};

/// A list of 256 items would fill a card.
const MAX_LETTERS: usize = 80;

/// A value of this key. Where reports spell it otherwise, the title has their spelling.
pub(super) fn value(key: &Distribution, value: &Value) -> Markup {
    let mut spelled = words::label(value);
    if let Some((cut, _)) = spelled.char_indices().nth(MAX_LETTERS) {
        spelled.replace_range(cut.., "…");
    }
    let said = match (key.declared.flag, value) {
        (Some(words), Value::Bool(flag)) => words[usize::from(*flag)].to_owned(),
        (_, Value::Number(_) | Value::String(_)) if key.declared.is_scale => {
            readable_edges(value.as_str().unwrap_or(&spelled))
        }
        _ => spelled.clone(),
    };
    html! { @if said == spelled { (said) } @else { span title=(spelled) { (said) } } }
}

/// A number, or a bucket such as `<4` or `4..8`, with each number as [`number`] has it.
pub(crate) fn readable_edges(bare: &str) -> String {
    let edges = bare.trim_start_matches(['<', '>', '=']);
    let readable = Vec::from_iter(edges.split("..").map(number)).join("..");
    bare.replace(edges, &readable)
}

/// From a million on, a whole number is given in a binary unit that divides it, or with commas.
pub(super) fn number(text: &str) -> String {
    let Some(whole) = text.parse().ok().filter(|whole: &u64| *whole >= 1_000_000) else {
        return text.to_owned();
    };
    let unit = BINARY_UNITS
        .into_iter()
        .find(|(bits, _)| whole.trailing_zeros() >= *bits);
    match unit {
        Some((bits, name)) => format!("{}\u{a0}{name}", grouped(whole >> bits)),
        None => grouped(whole),
    }
}

/// A key and one of its values.
pub(super) fn subject(key: &Distribution, its: &Value) -> Markup {
    html! { code { (line(&key.key)) } " " (key.section.verb()) " " b { (value(key, its)) } }
}

pub(super) fn further_runs(share: &Share) -> Markup {
    html! { @if let Some(runs) = share.further_runs() { " " small.further { (runs) } } }
}

/// A quantile of this key.
pub(super) fn quantile(key: &Distribution, value: f64) -> String {
    match key.declared.is_duration {
        true => duration(value),
        false => number(&words::number(value)),
    }
}

pub(super) fn sum(key: &Distribution, sum: &Summed) -> String {
    let figure = match sum.value.as_f64().filter(|_| key.declared.is_duration) {
        Some(seconds) => duration(seconds),
        None => sum
            .value
            .as_u64()
            .map_or_else(|| number(&words::bare(&sum.value)), grouped),
    };
    figure + &sum.remark()
}

pub(super) fn duration(seconds: f64) -> String {
    match seconds {
        f64::MIN_POSITIVE..1.0 => format!("{} ms", (seconds * 1e12).round() / 1e9),
        ..120.0 => format!("{} s", (seconds * 1e3).round() / 1e3),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} d", seconds / 86_400.0),
    }
}

/// A doc comment, with what is between backticks as code.
pub(crate) fn description(text: &str) -> Markup {
    let text = line(text);
    let parts: Vec<_> = text.split('`').collect();
    html! {
        @for (position, part) in parts.iter().enumerate() {
            @if position % 2 == 0 { (part) }
            @else if position + 1 < parts.len() { code { (part) } }
            @else { "`" (part) }
        }
    }
}
