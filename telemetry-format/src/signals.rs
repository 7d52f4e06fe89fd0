//! `signals.json`: the spans and metrics that a host can export.

#![allow(
    missing_docs,
    reason = "the doc comments are the schema's descriptions"
)]

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, Value};

use crate::json::Json;
use crate::manifest::{Field, check_tables};
use crate::read::{self, ReadError};
use crate::record::Unknown;
use crate::record::read::{self as record, FromJson};
use crate::record::write::{ToJson, View};

/// The version of this format.
pub const VERSION: u64 = 1;

/// Every span, metric and attribute that a host can export to its operator's backend.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Signals {
    /// The version of this format.
    #[cfg_attr(feature = "schemas", schemars(extend("const" = VERSION)))]
    pub signals_version: u64,
    /// The host's name.
    pub name: String,
    /// What each process says of itself. The operator's `OTEL_RESOURCE_ATTRIBUTES` come on top.
    pub resource: Vec<Field>,
    /// The groups of spans, by name.
    pub groups: Vec<Group>,
    /// The names that stand for several groups, by name.
    pub presets: Vec<Preset>,
    /// The spans, by name.
    pub spans: Vec<Span>,
    /// The metrics, by name.
    pub metrics: Vec<Metric>,
    /// Properties that this release does not know.
    #[serde(flatten)]
    #[cfg_attr(feature = "schemas", schemars(skip))]
    pub unknown: Unknown,
}

/// Spans that are turned on and off together.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Group {
    pub name: String,
    /// Whether it is on if the operator names no group.
    pub default: bool,
    pub description: String,
}

/// A name for several groups.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Preset {
    pub name: String,
    pub groups: Vec<String>,
}

/// One span.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Span {
    pub name: String,
    pub group: String,
    /// `leaf`, `umbrella` or `wait`.
    pub kind: String,
    /// Its bucket, unless a scope overrides it. An umbrella has none.
    pub bucket: Option<String>,
    pub description: String,
    pub attributes: Vec<Field>,
    /// Properties that this release does not know.
    #[serde(flatten)]
    #[cfg_attr(feature = "schemas", schemars(skip))]
    pub unknown: Unknown,
}

/// One metric.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Metric {
    pub name: String,
    /// `counter`, `gauge` or `histogram`.
    pub kind: String,
    pub unit: String,
    /// The upper bounds of a histogram's buckets.
    pub bounds: Option<Vec<f64>>,
    pub description: String,
    pub attributes: Vec<Field>,
    /// Properties that this release does not know.
    #[serde(flatten)]
    #[cfg_attr(feature = "schemas", schemars(skip))]
    pub unknown: Unknown,
}

impl Signals {
    /// Reads a file's text.
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        let text = text.trim_start_matches('\u{feff}');
        read::versioned(text, "signals_version", VERSION, "signals.json")?;
        let this: Self = serde_json::from_str(text)
            .map_err(|error| ReadError(format!("not a valid signals.json: {error}")))?;
        let spans = this.spans.iter().map(|span| ("span", &span.name));
        let metrics = this.metrics.iter().map(|metric| ("metric", &metric.name));
        let groups = this.groups.iter().map(|group| ("group", &group.name));
        let presets = this.presets.iter().map(|preset| ("preset", &preset.name));
        read::distinct(spans.chain(metrics).chain(groups).chain(presets).collect())?;
        check_tables(&this.tables())?;
        Ok(this)
    }

    /// Each table of attributes, under the name of what has them.
    pub(crate) fn tables(&self) -> Vec<(String, &[Field])> {
        let spans = self
            .spans
            .iter()
            .map(|span| (format!("span {}", span.name), &*span.attributes));
        let metrics = self
            .metrics
            .iter()
            .map(|metric| (format!("metric {}", metric.name), &*metric.attributes));
        spans
            .chain(metrics)
            .chain([("resource".to_owned(), &*self.resource)])
            .collect()
    }

    pub(crate) fn is_on_by_default(&self, span: &Span) -> bool {
        self.groups
            .iter()
            .any(|group| group.name == span.group && group.default)
    }
}

/// An attribute is written as a key is in version 1 of a manifest.
impl Serialize for Field {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let view = View {
            version: 1,
            is_for_digest: false,
        };
        self.to_json(view).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Field {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let json = Json::parse(Box::<RawValue>::deserialize(input)?.get());
        let mut field = Self::default();
        (field.read(json.map_err(Error::custom)?, 1)).map_err(Error::custom)?;
        Ok(field)
    }
}

impl Serialize for Unknown {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl<'de> Deserialize<'de> for Unknown {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let json = Json::parse(&Value::deserialize(input)?.to_string());
        record::object(&mut [], &[], json.map_err(Error::custom)?, 1).map_err(Error::custom)
    }
}
