//! `signals.json`: a catalog, written for programs and for diffs.

use serde::Serialize;
use telemetry_core::__tools::Field;

use crate::otel::bucket::{BUCKET_KEY, POLLS_KEY};
use crate::otel::export::SPANS_DROPPED;
use crate::otel::span::Role;
use crate::otel::{AnyMetric, AnySpan, Bucket, Catalog, identity, metric};

const VERSION: u64 = 1;

/// Every span, metric and attribute that a host can export to its operator's backend.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub struct Signals {
    /// The version of this format.
    #[cfg_attr(feature = "_schemas", schemars(extend("const" = VERSION)))]
    signals_version: u64,
    /// The host's name.
    pub(super) name: &'static str,
    /// What each process says of itself. The operator's `OTEL_RESOURCE_ATTRIBUTES` come on top.
    pub(super) resource: Vec<Field>,
    /// The groups of spans, by name.
    pub(super) groups: Vec<Group>,
    /// The names that stand for several groups, by name.
    pub(super) presets: Vec<Preset>,
    /// The spans, by name.
    pub(super) spans: Vec<Span>,
    /// The metrics, by name.
    pub(super) metrics: Vec<Metric>,
}

/// Spans that are turned on and off together.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub(super) struct Group {
    pub(super) name: &'static str,
    /// Whether it is on if the operator names no group.
    pub(super) default: bool,
    pub(super) description: &'static str,
}

/// A name for several groups.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub(super) struct Preset {
    pub(super) name: &'static str,
    pub(super) groups: Vec<&'static str>,
}

/// One span.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub(super) struct Span {
    pub(super) name: &'static str,
    pub(super) group: &'static str,
    /// `leaf`, `umbrella` or `wait`.
    pub(super) kind: &'static str,
    /// Its bucket, unless a scope overrides it. An umbrella has none.
    pub(super) bucket: Option<&'static str>,
    pub(super) description: &'static str,
    pub(super) attributes: Vec<Field>,
}

/// One metric.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub(super) struct Metric {
    pub(super) name: &'static str,
    /// `counter`, `gauge` or `histogram`.
    pub(super) kind: &'static str,
    pub(super) unit: &'static str,
    /// The upper bounds of a histogram's buckets.
    pub(super) bounds: Option<&'static [f64]>,
    pub(super) description: &'static str,
    pub(super) attributes: Vec<Field>,
}

impl Signals {
    pub(super) fn of(catalog: &Catalog) -> Self {
        let by_default = catalog.default_groups();
        let groups = catalog.groups().into_iter().map(|group| Group {
            name: group.name,
            default: by_default.contains(&group.name),
            description: group.description,
        });
        let presets = catalog
            .all_presets()
            .into_iter()
            .map(|(name, groups)| Preset {
                name,
                groups: groups.iter().map(|group| group.name).collect(),
            });
        let (name, unit, description) = SPANS_DROPPED;
        let own = Metric {
            name,
            kind: "counter",
            unit,
            bounds: None,
            description,
            attributes: Vec::new(),
        };
        let mut signals = Self {
            signals_version: VERSION,
            name: catalog.name,
            resource: resource(),
            groups: groups.collect(),
            presets: presets.collect(),
            spans: catalog.all_spans().into_iter().map(Span::of).collect(),
            metrics: (catalog
                .all_metrics()
                .into_iter()
                .map(Metric::of)
                .chain([own]))
            .collect(),
        };
        signals.presets.sort_by_key(|preset| preset.name);
        signals.spans.sort_by_key(|span| span.name);
        signals.metrics.sort_by_key(|metric| metric.name);
        signals
    }
}

impl Span {
    fn of(span: &dyn AnySpan) -> Self {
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
        Self {
            name: declared.name,
            group: declared.group.name,
            kind,
            bucket: bucket.map(Bucket::name),
            description: declared.description,
            attributes,
        }
    }
}

impl Metric {
    fn of(metric: &dyn AnyMetric) -> Self {
        let declared = metric.declaration();
        let (kind, bounds) = match declared.kind {
            metric::Kind::Counter => ("counter", None),
            metric::Kind::Gauge => ("gauge", None),
            metric::Kind::Histogram(bounds) => ("histogram", Some(bounds)),
        };
        Self {
            name: declared.name,
            kind,
            unit: declared.unit,
            bounds,
            description: declared.description,
            attributes: metric.fields(),
        }
    }
}

fn resource() -> Vec<Field> {
    vec![
        field(identity::RANK, "u32", "The process's number in its job."),
        field(
            identity::RUN_ID,
            "text",
            "Shared by the processes of one run: the operator's, or random.",
        ),
        field(
            identity::STAGE,
            "text",
            "The process's part in the job, as its launcher or operator names it.",
        ),
        field(
            identity::WORLD_SIZE,
            "u32",
            "The processes in the job, if known.",
        ),
        field(
            identity::INSTANCE,
            "text",
            "Random, and new for each process.",
        ),
        field(
            identity::SERVICE,
            "text",
            "The operator's name for the service, or the host's.",
        ),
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
