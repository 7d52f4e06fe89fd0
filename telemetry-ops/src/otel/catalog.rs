//! The list of all that a host can export, and its rules.

use std::collections::BTreeSet;
use std::{fmt, ptr};

use telemetry_format::manifest::Field;

use super::bucket::{BUCKET_KEY, POLLS_KEY};
use super::export::SPANS_DROPPED;
use super::{AnyMetric, AnySpan, Group, SetupError, metric};

const ALL: &str = "all";
const NONE: &str = "none";
/// The preset that applies when the operator names no group.
const DEFAULT: &str = "default";

type Preset = (&'static str, &'static [&'static Group]);

/// Every span and metric of a host. One that is not listed is never exported.
///
/// The same list feeds set-up, the generated tables and the test helper.
///
/// ```
/// use telemetry_ops::{Bucket, Catalog, Counter, Group, Span};
///
/// static STARTUP: Group = Group::new("startup", "Until the first request.");
/// static STEPS: Group = Group::new("step", "Each step of the engine.");
/// static LOAD: Span = Span::leaf("load", &STARTUP, Bucket::Overhead, "Reads the weights.");
/// static STEP: Span = Span::leaf("step", &STEPS, Bucket::Productive, "One forward pass.");
/// static TOKENS: Counter = Counter::new("tokens", "{token}", "Tokens generated.");
///
/// static CATALOG: Catalog = Catalog::new("acme-engine")
///     .spans(&[&LOAD, &STEP])
///     .metrics(&[&TOKENS])
///     .presets(&[("default", &[&STARTUP]), ("per_step", &[&STARTUP, &STEPS])]);
/// ```
pub struct Catalog {
    pub(super) name: &'static str,
    spans: &'static [&'static dyn AnySpan],
    metrics: &'static [&'static dyn AnyMetric],
    presets: &'static [Preset],
    parts: &'static [&'static Catalog],
}

impl Catalog {
    /// An empty catalog. The name is the default of `service.name`. Make it a `static`.
    #[must_use]
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            spans: &[],
            metrics: &[],
            presets: &[],
            parts: &[],
        }
    }

    /// Sets the spans and waits. Their groups come with them.
    #[must_use]
    pub const fn spans(mut self, spans: &'static [&'static dyn AnySpan]) -> Self {
        self.spans = spans;
        self
    }

    /// Sets the metrics.
    #[must_use]
    pub const fn metrics(mut self, metrics: &'static [&'static dyn AnyMetric]) -> Self {
        self.metrics = metrics;
        self
    }

    /// Sets the names that stand for several groups. `all` and `none` are built in. If the
    /// operator names no group, a preset called `default` applies, or else `all`.
    #[must_use]
    pub const fn presets(
        mut self,
        presets: &'static [(&'static str, &'static [&'static Group])],
    ) -> Self {
        self.presets = presets;
        self
    }

    /// Sets the catalogs of other modules or crates, whose spans, metrics and presets count as
    /// this one's.
    #[must_use]
    pub const fn including(mut self, parts: &'static [&'static Catalog]) -> Self {
        self.parts = parts;
        self
    }

    /// Each catalog counts once, however many others include it.
    fn gather<T: Copy>(&self, items: fn(&Self) -> &'static [T]) -> Vec<T> {
        let (mut catalogs, mut next) = (vec![self], 0);
        while let Some(&catalog) = catalogs.get(next) {
            for &part in catalog.parts {
                if !catalogs.iter().any(|seen| ptr::eq(*seen, part)) {
                    catalogs.push(part);
                }
            }
            next += 1;
        }
        catalogs.into_iter().flat_map(items).copied().collect()
    }

    pub(super) fn all_spans(&self) -> Vec<&'static dyn AnySpan> {
        self.gather(|catalog| catalog.spans)
    }

    pub(super) fn all_metrics(&self) -> Vec<&'static dyn AnyMetric> {
        self.gather(|catalog| catalog.metrics)
    }

    pub(super) fn all_presets(&self) -> Vec<Preset> {
        self.gather(|catalog| catalog.presets)
    }

    pub(super) fn groups(&self) -> Vec<&'static Group> {
        let spans = self.all_spans().into_iter();
        let mut groups: Vec<_> = spans.map(|span| span.declaration().group).collect();
        groups.sort_by_key(|group| (group.name, group.description));
        groups.dedup_by_key(|group| (group.name, group.description));
        groups
    }

    /// The groups that are on if the operator names none.
    pub(super) fn default_groups(&self) -> Vec<&'static str> {
        self.expand(DEFAULT)
            .or_else(|| self.expand(ALL))
            .unwrap_or_default()
    }

    /// The groups that a word of `span_groups` stands for.
    pub(super) fn expand(&self, word: &str) -> Option<Vec<&'static str>> {
        let is = |name: &str| name.eq_ignore_ascii_case(word);
        let mut groups = self.groups();
        if let Some((_, preset)) = self.all_presets().into_iter().find(|(name, _)| is(name)) {
            groups = preset.to_vec();
        } else if !is(ALL) {
            groups.retain(|group| is(group.name));
        }
        let names: Vec<_> = groups.iter().map(|group| group.name).collect();
        (!names.is_empty() || self.words().into_iter().any(is)).then_some(names)
    }

    /// All that `span_groups` may hold.
    pub(super) fn words(&self) -> Vec<&'static str> {
        let groups = self.groups().into_iter().map(|group| group.name);
        let presets = self.all_presets().into_iter().map(|(name, _)| name);
        groups.chain(presets).chain([ALL, NONE]).collect()
    }

    pub(super) fn check(&self) -> Result<(), SetupError> {
        match self.faults()[..] {
            [] => Ok(()),
            ref faults => Err(SetupError::new("catalog", faults.join("; "))),
        }
    }

    /// What is wrong with the declarations.
    pub(super) fn faults(&self) -> Vec<String> {
        let (spans, metrics) = (self.all_spans(), self.all_metrics());
        let mut faults = Vec::new();
        let span_names = spans.iter().map(|span| span.declaration().name);
        let metric_names = metrics.iter().map(|metric| metric.declaration().name);
        for (what, names) in [
            ("group or preset", self.words()),
            ("span", span_names.collect()),
            ("metric", metric_names.chain([SPANS_DROPPED.0]).collect()),
        ] {
            let twice = repeated(names.iter().map(|name| name.to_ascii_lowercase()));
            faults.extend(twice.map(|name| format!("the {what} `{name}` is declared twice")));
            faults.extend(names.iter().filter(|name| !is_name(name)).map(|name| {
                format!(
                    "{name:?} is no {what} name: begin with a letter, and use at most 255 \
                     letters, digits, `_`, `.`, `-` and `/`"
                )
            }));
        }
        for span in spans {
            let name = span.declaration().name;
            faults.extend(key_faults(name, span.fields(), &[BUCKET_KEY, POLLS_KEY]));
        }
        for metric in metrics {
            faults.extend(key_faults(metric.declaration().name, metric.fields(), &[]));
            faults.extend(metric_fault(metric.declaration()));
        }
        let groups = self.groups();
        for (preset, listed) in self.all_presets() {
            for Group { name, .. } in listed {
                if !groups.iter().any(|used| used.name == *name) {
                    faults.push(format!(
                        "the preset `{preset}` names the group `{name}`, which has no span"
                    ));
                }
            }
        }
        faults
    }
}

fn repeated(names: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let mut seen = BTreeSet::new();
    let twice: BTreeSet<_> = names.filter(|name| !seen.insert(name.clone())).collect();
    twice.into_iter()
}

/// OpenTelemetry's rule for metrics. The SDK drops a metric that breaks it without a word.
fn is_name(name: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_.-/".contains(letter);
    name.len() <= 255
        && name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name.chars().all(is_allowed)
}

fn key_faults(owner: &str, fields: Vec<Field>, reserved: &[&str]) -> Vec<String> {
    let keys = fields.into_iter().map(|field| field.key);
    repeated(keys.chain(reserved.iter().map(|&key| key.to_owned())))
        .map(|key| format!("`{owner}` has the attribute `{key}` twice"))
        .collect()
}

fn metric_fault(metric: &metric::Declaration) -> Option<String> {
    let ascend = |bounds: &[f64]| {
        bounds.iter().all(|bound| bound.is_finite()) && bounds.is_sorted_by(|low, high| low < high)
    };
    let problem = match metric.kind {
        _ if !(1..=63).contains(&metric.unit.len()) || !metric.unit.is_ascii() => {
            "needs a unit of 1 to 63 ASCII characters, such as `s` or `1`"
        }
        _ if metric.description.trim().is_empty() => "needs a description",
        metric::MetricKind::Histogram(bounds) if !ascend(bounds) => {
            "needs finite, ascending bounds"
        }
        _ => return None,
    };
    Some(format!("the metric `{}` {problem}", metric.name))
}

impl fmt::Debug for Catalog {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Catalog")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
