//! How an answer spells names, times and shares.

use std::time::{Duration, UNIX_EPOCH};

use telemetry_format::text;

/// Text from the files, on one line and cut after so many characters.
pub(super) fn cut(text: &str, length: usize) -> String {
    let line = text::line(text);
    match line.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// A name from the files, of a length that a table can hold.
pub(super) fn name(text: &str) -> String {
    cut(text, 80)
}

/// The first ten with commas between them, or `None` if there is none.
pub(super) fn list(items: impl IntoIterator<Item = String>) -> Option<String> {
    let mut items = items.into_iter();
    let first = Vec::from_iter(items.by_ref().take(10));
    let more = items.next().map_or("", |_| ", …");
    (!first.is_empty()).then(|| first.join(", ") + more)
}

pub(super) fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

pub(super) fn duration(seconds: f64) -> String {
    match seconds.abs() {
        0.0 => "0".to_owned(),
        ..0.001 => format!("{:.3} ms", seconds * 1e3),
        ..1.0 => format!("{:.1} ms", seconds * 1e3),
        _ if seconds < 600.0 => format!("{seconds:.2} s"),
        _ => humantime::format_duration(Duration::from_secs(seconds.round() as u64)).to_string(),
    }
}

pub(super) fn date(nanoseconds: u64) -> String {
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_nanos(nanoseconds)).to_string()
}

pub(super) fn percent(part: f64, all: f64) -> String {
    format!("{:.1}%", if all > 0.0 { 100.0 * part / all } else { 0.0 })
}

/// A figure of any size, with at least three digits.
pub(super) fn figure(value: f64) -> String {
    let decimals = match value.fract() {
        0.0 => 0.0,
        _ => (2.0 - value.abs().log10().floor()).clamp(0.0, 9.0),
    };
    format!("{value:.*}", decimals as usize)
}
