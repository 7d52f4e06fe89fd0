//! `SIGNALS.md`: a catalog, written for the host's operators.

use telemetry_format::manifest::{Field, page};
use telemetry_format::signals::Signals;
use telemetry_format::text::{code, markdown};

use crate::otel::bucket::BUCKET_KEY;

pub(super) fn page(signals: &Signals) -> String {
    let name = markdown(&signals.name);
    let groups = signals.groups.iter().map(|group| {
        let default = if group.default { "on" } else { "off" };
        let description = markdown(&group.description);
        [code(&group.name), default.to_owned(), description]
    });
    let presets = signals.presets.iter().map(|preset| {
        let groups: Vec<_> = preset.groups.iter().map(|group| code(group)).collect();
        [code(&preset.name), groups.join(", ")]
    });
    let built_in = [("all", "every group"), ("none", "no group")];
    let presets = presets.chain(built_in.map(|(name, groups)| [code(name), groups.to_owned()]));
    let spans = signals.spans.iter().map(|span| {
        let bucket = span.bucket.as_deref().unwrap_or("none").to_owned();
        let description = markdown(&span.description);
        [code(&span.name), code(&span.group), bucket, description]
    });
    let metrics = signals.metrics.iter().map(|metric| {
        let (kind, description) = (metric.kind.clone(), markdown(&metric.description));
        [code(&metric.name), kind, code(&metric.unit), description]
    });
    let mut parts = vec![
        format!("# Spans and metrics of {name}\n"),
        "<!-- Generated from the source. Edit the declarations there. -->\n".to_owned(),
        format!(
            "{name} exports nothing until its operator turns tracing on, and then only to the \
             operator's own backend. This page lists all that it can export.\n"
        ),
        "## Span groups\n\n`span_groups` takes groups and presets.\n".to_owned(),
        table(["Group", "By default", "Description"], groups),
        table(["Preset", "Groups"], presets),
        "## Spans\n\nA span has ids, times, and a status that tells whether it failed. One with a \
         bucket has it in the attribute `goodput.bucket`.\n"
            .to_owned(),
        table(["Span", "Group", "Bucket", "Description"], spans),
    ];
    let of_spans = signals.spans.iter();
    parts.extend(of_spans.filter_map(|span| attributes(&span.name, &span.attributes)));
    parts.push("## Metrics\n".to_owned());
    parts.push(table(["Metric", "Kind", "Unit", "Description"], metrics));
    let of_metrics = signals.metrics.iter();
    parts.extend(of_metrics.filter_map(|metric| attributes(&metric.name, &metric.attributes)));
    parts.push(format!(
        "## Resource attributes\n\nEach process has these, and what the operator sets in \
         `OTEL_RESOURCE_ATTRIBUTES`.\n\n{}",
        page::table(&signals.resource)
    ));
    parts.join("\n")
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = String::from_iter(rows.map(|row| format!("| {} |\n", row.join(" | "))));
    format!("| {} |\n{}|\n{rows}", head.join(" | "), "|---".repeat(N))
}

fn attributes(owner: &str, fields: &[Field]) -> Option<String> {
    let own = Vec::from_iter(fields.iter().filter(|field| field.key != BUCKET_KEY));
    (!own.is_empty()).then(|| format!("### {}\n\n{}", code(owner), page::table(own)))
}
