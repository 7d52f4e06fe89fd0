//! Reads from a collector's log what it could not deliver, and why.

use std::collections::BTreeMap;

use serde_json::Value;

use super::otelcol::{BACKEND, FOLDER};
use crate::jobs::run::process::Log;

/// The messages with which the OpenTelemetry Collector gives data up. A retry is none of them.
const GIVING_UP: [&str; 3] = [
    "Exporting failed. Dropping data.",
    "Exporting failed. Rejecting data.",
    "Partial success response",
];

/// The fields in which the Collector counts the data that it gives up.
const COUNTS: [&str; 5] = [
    "dropped_items",
    "rejected_items",
    "dropped_spans",
    "dropped_data_points",
    "dropped_log_records",
];

/// Data of one kind that did not get to one place.
struct Loss {
    /// As in "spans for the backend".
    what: String,
    /// `None` if the log does not say.
    count: Option<u64>,
    why: String,
}

/// A sentence for each loss, with its first reason. It has a count only if the log `is_whole`.
pub(super) fn in_log(log: &Log, is_whole: bool) -> Vec<String> {
    let mut losses = BTreeMap::new();
    let loss = |line: String| of_otelcol(&line).or_else(|| of_rotel(&line));
    for Loss { what, count, why } in log.lines().filter_map(loss) {
        let (sum, _) = losses.entry(what).or_insert((Some(0_u64), why));
        *sum = sum.zip(count).map(|(sum, more)| sum.saturating_add(more));
    }
    let sentence = |(what, (count, why))| match count {
        Some(count) if is_whole => format!("dropped {count} {what}: {why}"),
        _ => format!("dropped {what}: {why}"),
    };
    losses.into_iter().map(sentence).collect()
}

/// A line is a time, a level, a place, a message and a JSON object, with tabs between them.
fn of_otelcol(line: &str) -> Option<Loss> {
    let (head, fields) = line.rsplit_once('\t')?;
    let (_, message) = head.rsplit_once('\t')?;
    GIVING_UP.iter().find(|start| message.starts_with(*start))?;
    let fields: Value = serde_json::from_str(fields).ok()?;
    let text = |keys: [&str; 2]| keys.into_iter().find_map(|key| fields[key].as_str());
    let count = COUNTS.into_iter().find_map(|key| fields[key].as_u64());
    // A backend may take everything and still have a remark.
    if count == Some(0) {
        return None;
    }
    // The second of each pair is the key of older Collectors.
    let kind = kind(text(["otelcol.signal", "data_type"]).unwrap_or_default());
    let place = match text(["otelcol.component.id", "name"]).unwrap_or_default() {
        BACKEND => " for the backend",
        FOLDER => " for the job's folder",
        _ => "",
    };
    Some(Loss {
        what: format!("{kind}{place}"),
        why: explain(text(["error", "message"]).unwrap_or(message)),
        count,
    })
}

/// Rotel counts nothing. A line is a time, a level, a message, and fields such as
/// `error=Http(401, None) exporter_type="otlp_traces"`.
fn of_rotel(line: &str) -> Option<Loss> {
    let (head, fields) = line.split_once(" error=")?;
    let is_loss = head.contains("ERROR") && line.to_lowercase().contains("export");
    is_loss.then(|| Loss {
        what: kind(line).to_owned(),
        count: None,
        why: explain(fields.split(" exporter_type=").next().unwrap_or(fields)),
    })
}

fn kind(signal: &str) -> &'static str {
    let kinds = [
        ("traces", "spans"),
        ("metrics", "metric points"),
        ("logs", "log records"),
    ];
    let kind = kinds.into_iter().find(|(name, _)| signal.contains(name));
    kind.map_or("data", |(_, kind)| kind)
}

/// The reason may quote the backend, so it is cut short and kept from steering a terminal.
fn explain(error: &str) -> String {
    let refusals = ["Code 401", "Code 403", "Http(401", "Http(403"];
    let is_refusal = refusals.iter().any(|status| error.contains(status));
    let advice = is_refusal.then_some("the backend refused the token that `token_env` names: ");
    // The Collector's own message blames the shutdown.
    let was_down = error.contains("interrupted due to shutdown");
    let advice =
        advice.or(was_down.then_some("the backend was still failing when the run ended: "));
    let error = error.replace(char::is_control, " ");
    let error: String = error.chars().take(400).collect();
    format!("{}{error}", advice.unwrap_or_default())
}
