//! Whether an app's events and tallies fit into a report.

use telemetry_format::json::quoted;
use telemetry_format::limits::{
    MAX_CONFIG_BYTES, MAX_EVENT_BYTES, MAX_EVENTS, MAX_ITEMS, MAX_REPORT_BYTES, MAX_UNLISTED_MARKS,
};
use telemetry_format::manifest::{Event, Field, Manifest};
use telemetry_format::report::{EXCLUDED, ReportKey};
use telemetry_format::{Kind, Scalar};

use crate::app::Declaration;
use crate::table::{Node, Table};

/// Bytes set aside for a report's own keys, its `meta`, `features` and `system`, and their marks.
const FRAME_BYTES: usize = 10 << 10;
/// The bytes of a plain event's entry, apart from its name and fields.
const EVENT_FRAME_BYTES: usize = r#"{"count":1000000,"fields":{},"name":""},"#.len();

pub(super) fn faults(app: &Declaration, manifest: &Manifest, faults: &mut Vec<String>) {
    plain_events_fit(app, manifest, faults);
    tallies_fit(manifest, faults);
    distinct_totals(manifest, faults);
}

/// A tally is never cut to make room, so it has to fit beside all else at its longest.
fn tallies_fit(manifest: &Manifest, faults: &mut Vec<String>) {
    let has_plain = manifest
        .events
        .iter()
        .any(|event| event.counted_as.is_none());
    let config: usize = manifest.config.iter().map(member_bytes).sum();
    // A key can be in `excluded_keys` and in `overridden`, if it is not in the config.
    let names: usize = manifest.config.iter().map(name_bytes).sum();
    let taken = FRAME_BYTES
        + config.min(MAX_CONFIG_BYTES)
        + names
        + marks_bytes(manifest)
        + if has_plain { MAX_EVENT_BYTES } else { 0 };
    let room = MAX_REPORT_BYTES.saturating_sub(taken) as u64;
    let needed = manifest
        .events
        .iter()
        .map(Event::tallied_bytes)
        .fold(0, u64::saturating_add);
    let largest = manifest
        .events
        .iter()
        .max_by_key(|event| event.tallied_bytes());
    if let Some(event) = largest.filter(|_| needed > room) {
        let by: Vec<String> = event
            .by()
            .map(|field| format!("`{}` ({} values)", field.key, field.values()))
            .collect();
        let remedy = match by.is_empty() {
            true => "give it fewer fields, or `bucket` in place of `histogram`".to_owned(),
            false => format!(
                "it is repeated for its `by` fields, {}; remove a `by`, or give it fewer values",
                by.join(" times ")
            ),
        };
        faults.push(format!(
            "the tallies could take {} KiB of a report, which has room for {}. The largest is `{}`: {remedy}",
            needed.div_ceil(1024), room / 1024, event.name
        ));
    }
}

fn distinct_totals(manifest: &Manifest, faults: &mut Vec<String>) {
    for event in &manifest.events {
        for field in &event.fields {
            let totals = field
                .tallied
                .iter()
                .map(|measure| format!("{}.{measure}", field.key));
            for key in totals.filter(|key| event.fields.iter().any(|other| other.key == *key)) {
                faults.push(format!("the tally `{}` has the key `{key}` twice; give one field `#[telemetry(rename = \"..\")]`", event.name));
            }
        }
    }
}

/// Every combination of every plain event has to fit at once, or the rarest would be dropped.
fn plain_events_fit(app: &Declaration, manifest: &Manifest, faults: &mut Vec<String>) {
    let plain = Table::of_events(app.events)
        .iter()
        .filter(|event| event.variant.counted_as.is_none());
    let (mut count, mut bytes, mut largest) = (0_u64, 0_u64, (0, ""));
    for event in plain {
        let name = event.variant.name;
        let declared = manifest.events.iter().filter(|event| event.name == name);
        let fields = declared.flat_map(|event| &event.fields);
        let entry = EVENT_FRAME_BYTES + name.len() + fields.map(member_bytes).sum::<usize>();
        let own = combinations(&event.table.root, &event.table);
        count = count.saturating_add(own);
        bytes = bytes.saturating_add(own.saturating_mul(entry as u64));
        largest = largest.max((own, name));
    }
    if count > MAX_EVENTS as u64 || bytes > MAX_EVENT_BYTES as u64 {
        faults.push(format!(
            "the plain events can have more combinations of their fields than a report holds \
             ({MAX_EVENTS}, in {} KiB), and the rarest would be dropped. The event `{}` has the most: \
             give its numbers `bucket = [..]`, or give it `#[telemetry(tally)]`, which counts each \
             field on its own",
            MAX_EVENT_BYTES / 1024, largest.1
        ));
    }
}

/// How many different values a part of an event can have. It saturates.
fn combinations(node: &Node, table: &Table) -> u64 {
    let of = |node| combinations(node, table);
    match node {
        Node::Present(_) => 1,
        Node::Scalar(_, Scalar::Bool) => 2,
        Node::Scalar(_, Scalar::Unsigned { bits } | Scalar::Signed { bits }) => {
            2_u64.saturating_pow(*bits)
        }
        Node::Scalar(..) | Node::Sequence(_) => u64::MAX,
        Node::Choice { slot, names, .. } => {
            let reducer = table.keys[*slot].reducer.as_deref().unwrap_or_default();
            // An allowlist has one more value, which stands for everything that is not listed.
            names.len() as u64 + u64::from(!reducer.ends_with("bucket"))
        }
        Node::Option { inner, .. } => of(inner).saturating_add(1),
        Node::Group(nodes) => nodes.iter().map(of).fold(1, u64::saturating_mul),
        Node::Enum { variants, .. } => variants
            .iter()
            .map(|(_, node)| of(node))
            .fold(0, u64::saturating_add),
    }
}

/// The most bytes of each value that the manifest lists for a key, or of one that it does not list.
fn value_bytes(field: &Field) -> Vec<usize> {
    let listed = |values: &[String]| values.iter().map(|value| quoted(value).len()).collect();
    let mut bytes = match (
        &field.allowed,
        Kind::parse(&field.kind).map(|kind| kind.scalar),
    ) {
        (Some(values), _) => listed(values),
        (_, Some(Scalar::Bool)) => vec!["false".len(); 2],
        (_, Some(Scalar::Unsigned { bits } | Scalar::Signed { bits })) => {
            vec![bits as usize / 3 + 2]
        }
        _ => vec!["-1.2345678901234567e-308".len()],
    };
    bytes.extend(field.nullable.then_some("null".len()));
    bytes
}

fn longest_value(field: &Field) -> usize {
    value_bytes(field).into_iter().max().unwrap_or(0)
}

fn is_list(field: &Field) -> bool {
    Kind::parse(&field.kind).is_none_or(|kind| !kind.layers.is_empty())
}

fn name_bytes(field: &Field) -> usize {
    quoted(&field.key).len() + ",".len()
}

/// The most bytes of `"key":value,`.
fn member_bytes(field: &Field) -> usize {
    let items = if is_list(field) { MAX_ITEMS } else { 1 };
    name_bytes(field) + items * (longest_value(field) + 1)
}

/// The most bytes of `marks`, which is longest in an install's first report of a week.
fn marks_bytes(manifest: &Manifest) -> usize {
    let of_key = |name: usize, values: &[usize]| {
        name + ":[]".len()
            + values
                .iter()
                .map(|value| value + "[,10,10],".len())
                .sum::<usize>()
    };
    let of_config = |field: &Field| {
        let longest = longest_value(field);
        let values = match (is_list(field), &field.allowed) {
            (false, None) => vec![longest],
            (false, Some(_)) => vec![longest.max(EXCLUDED.len())],
            (true, None) => vec![longest; MAX_UNLISTED_MARKS as usize],
            (true, Some(_)) => [value_bytes(field), vec![EXCLUDED.len()]].concat(),
        };
        let overridden = manifest.has_key(ReportKey::overridden.key());
        of_key(name_bytes(field), &values)
            + usize::from(overridden) * of_key(name_bytes(field), &["true".len()])
    };
    let of_event = |event: &Event| {
        let name = quoted(&event.name).len();
        let by_value = event.fields.iter().filter(|field| {
            event.counted_as.is_some() && (field.tallied.is_empty() || field.is_tallied("by"))
        });
        let of_field = |field| of_key(name + name_bytes(field), &value_bytes(field));
        of_key(name, &["true".len()]) + by_value.map(of_field).sum::<usize>()
    };
    let config = manifest.config.iter().map(of_config);
    config.chain(manifest.events.iter().map(of_event)).sum()
}
