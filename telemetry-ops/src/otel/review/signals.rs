//! Lays a catalog out as `signals.json` has it.

use telemetry_format::manifest::Field;
use telemetry_format::signals::{Group, Metric, Preset, Signals, Span, VERSION};

use crate::otel::bucket::{BUCKET_KEY, POLLS_KEY};
use crate::otel::export::SPANS_DROPPED;
use crate::otel::span::Role;
use crate::otel::{self, AnyMetric, AnySpan, Bucket, Catalog, identity, metric};

pub(super) fn signals(catalog: &Catalog) -> Signals {
    let by_default = catalog.default_groups();
    let groups = catalog.groups().into_iter().map(|group| Group {
        name: group.name.into(),
        default: by_default.contains(&group.name),
        description: group.description.into(),
    });
    let preset = |(name, groups): (&str, &[&otel::Group])| Preset {
        name: name.into(),
        groups: groups.iter().map(|group| group.name.into()).collect(),
    };
    let mut presets = Vec::from_iter(catalog.all_presets().into_iter().map(preset));
    let mut spans = Vec::from_iter(catalog.all_spans().into_iter().map(span));
    let mut metrics = Vec::from_iter(catalog.all_metrics().into_iter().map(metric));
    let (name, unit, description) = SPANS_DROPPED;
    metrics.push(Metric {
        name: name.into(),
        kind: "counter".into(),
        unit: unit.into(),
        description: description.into(),
        ..Metric::default()
    });
    presets.sort_by(|one, other| one.name.cmp(&other.name));
    spans.sort_by(|one, other| one.name.cmp(&other.name));
    metrics.sort_by(|one, other| one.name.cmp(&other.name));
    Signals {
        signals_version: VERSION,
        name: catalog.name.into(),
        resource: resource(),
        groups: groups.collect(),
        presets,
        spans,
        metrics,
        ..Signals::default()
    }
}

fn span(span: &dyn AnySpan) -> Span {
    use Bucket::{Idle, Overhead, Productive, Wasted};
    let (declared, mut attributes) = (span.declaration(), span.fields());
    let bucket_of = |buckets: &[Bucket]| Field {
        allowed: Some(buckets.iter().map(|one| one.name().to_owned()).collect()),
        ..field(BUCKET_KEY, "enum", "What the time was good for.")
    };
    let (kind, bucket) = match declared.role {
        Role::Umbrella => ("umbrella", None),
        Role::Leaf(bucket) => {
            attributes.push(bucket_of(&[Idle, Overhead, Productive, Wasted]));
            ("leaf", Some(bucket))
        }
        Role::Wait => {
            attributes.extend([
                bucket_of(&[Idle]),
                field(POLLS_KEY, "count", "How often it polled."),
            ]);
            ("wait", Some(Idle))
        }
    };
    attributes.sort_by(|one, other| one.key.cmp(&other.key));
    Span {
        name: declared.name.into(),
        group: declared.group.name.into(),
        kind: kind.into(),
        bucket: bucket.map(|bucket| bucket.name().into()),
        description: declared.description.into(),
        attributes,
        ..Span::default()
    }
}

fn metric(metric: &dyn AnyMetric) -> Metric {
    let declared = metric.declaration();
    let (kind, bounds) = match declared.kind {
        metric::MetricKind::Counter => ("counter", None),
        metric::MetricKind::Gauge => ("gauge", None),
        metric::MetricKind::Histogram(bounds) => ("histogram", Some(bounds.to_vec())),
    };
    Metric {
        name: declared.name.into(),
        kind: kind.into(),
        unit: declared.unit.into(),
        bounds,
        description: declared.description.into(),
        attributes: metric.fields(),
        ..Metric::default()
    }
}

fn resource() -> Vec<Field> {
    let run_id = "Shared by the processes of one run: the operator's, or random.";
    let stage = "The process's part in the job, as its launcher or operator names it.";
    let world_size = "The processes in the job, if known.";
    let instance = "Random, and new for each process.";
    let service = "The operator's name for the service, or the host's.";
    vec![
        field(identity::RANK, "u32", "The process's number in its job."),
        field(identity::RUN_ID, "text", run_id),
        field(identity::STAGE, "text", stage),
        field(identity::WORLD_SIZE, "u32", world_size),
        field(identity::INSTANCE, "text", instance),
        field(identity::SERVICE, "text", service),
    ]
}

fn field(key: &str, kind: &str, description: &str) -> Field {
    Field {
        key: key.to_owned(),
        kind: kind.to_owned(),
        description: description.to_owned(),
        ..Field::default()
    }
}
