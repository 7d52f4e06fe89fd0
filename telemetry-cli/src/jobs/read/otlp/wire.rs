//! OTLP JSON, as any tool writes it. Protobuf's JSON allows either spelling of a key, and `null`
//! for any value.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use anyhow::{Result, bail};
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A value that is not parsed yet.
pub(super) type Json<'a> = Option<&'a RawValue>;

/// A list that only counts its empty items. Each `{}` of a long line would otherwise take the memory
/// of a whole struct.
pub(super) struct List<T> {
    pub(super) items: Vec<T>,
    pub(super) empty: u64,
}

pub(super) trait Item {
    fn has_content(&self) -> bool;
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request<'a> {
    #[serde(borrow, alias = "resource_spans")]
    pub(super) resource_spans: Option<List<ResourceSpans<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ResourceSpans<'a> {
    #[serde(borrow)]
    pub(super) resource: Option<Resource<'a>>,
    #[serde(alias = "scope_spans", alias = "instrumentationLibrarySpans")]
    pub(super) scope_spans: List<ScopeSpans<'a>>,
}

impl Item for ResourceSpans<'_> {
    fn has_content(&self) -> bool {
        !self.scope_spans.items.is_empty()
    }
}

#[derive(Default, Deserialize)]
pub(super) struct Resource<'a> {
    #[serde(borrow, default)]
    pub(super) attributes: List<Attribute<'a>>,
}

#[derive(Deserialize)]
pub(super) struct ScopeSpans<'a> {
    #[serde(borrow, default)]
    pub(super) spans: List<Span<'a>>,
}

impl Item for ScopeSpans<'_> {
    fn has_content(&self) -> bool {
        !self.spans.items.is_empty() || self.spans.empty > 0
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Span<'a> {
    pub(super) name: Option<String>,
    #[serde(borrow, alias = "trace_id")]
    pub(super) trace_id: Json<'a>,
    #[serde(alias = "span_id")]
    pub(super) span_id: Json<'a>,
    #[serde(alias = "parent_span_id")]
    pub(super) parent_span_id: Json<'a>,
    #[serde(alias = "start_time_unix_nano")]
    pub(super) start_time_unix_nano: Json<'a>,
    #[serde(alias = "end_time_unix_nano")]
    pub(super) end_time_unix_nano: Json<'a>,
    pub(super) kind: Json<'a>,
    pub(super) status: Json<'a>,
    pub(super) events: Json<'a>,
    pub(super) attributes: List<Attribute<'a>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Status<'a> {
    #[serde(borrow)]
    pub(super) code: Json<'a>,
    pub(super) message: Json<'a>,
}

/// Only an event that records an exception is kept.
#[derive(Deserialize)]
pub(super) struct Event<'a> {
    #[serde(borrow, default)]
    pub(super) attributes: List<Attribute<'a>>,
}

impl Item for Event<'_> {
    fn has_content(&self) -> bool {
        self.attributes.get("exception.type").is_some()
    }
}

impl Item for Span<'_> {
    fn has_content(&self) -> bool {
        self.start_time_unix_nano.is_some() && self.end_time_unix_nano.is_some()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Attribute<'a> {
    #[serde(borrow)]
    key: Cow<'a, str>,
    value: Json<'a>,
}

impl Item for Attribute<'_> {
    fn has_content(&self) -> bool {
        !self.key.is_empty()
    }
}

impl Attribute<'_> {
    fn text(&self) -> Option<String> {
        match BTreeMap::<&str, Json>::deserialize(self.value?) {
            Ok(typed) => typed.into_values().find_map(scalar),
            Err(_) => scalar(self.value),
        }
    }
}

impl List<Attribute<'_>> {
    pub(super) fn get(&self, key: &str) -> Option<String> {
        self.items.iter().rfind(|one| one.key == key)?.text()
    }

    /// The same for the same attributes in any order.
    pub(super) fn hash(&self) -> u64 {
        let hashes = self.items.iter().map(|one| hash_id((&one.key, one.text())));
        hashes.fold(0, u64::wrapping_add)
    }
}

/// Eight bytes that stand for an id.
pub(crate) fn hash_id(id: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(id)
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            empty: 0,
        }
    }
}

impl<'a, T: Item + Deserialize<'a>> Deserialize<'a> for List<T> {
    fn deserialize<D: Deserializer<'a>>(list: D) -> Result<Self, D::Error> {
        list.deserialize_any(Self::default())
    }
}

impl<'a, T: Item + Deserialize<'a>> Visitor<'a> for List<T> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(item) = list.next_element::<T>()? {
            match item.has_content() {
                true => self.items.push(item),
                false => self.empty += 1,
            }
        }
        self.items.shrink_to_fit();
        Ok(self)
    }
}

/// A string or a number as text, since writers differ on which they use. `None` if it is empty.
pub(super) fn scalar(json: Json) -> Option<String> {
    let json = json?.get();
    if json.starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
        return Some(json.to_owned());
    }
    let text: String = serde_json::from_str(json).ok()?;
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn time(json: Json) -> Result<Option<u64>> {
    let text = match scalar(json) {
        Some(text) => text,
        None if json.is_none_or(|json| json.get().starts_with('"')) => return Ok(None),
        None => bail!("a span's time is not a number"),
    };
    // A writer whose numbers are doubles gives `1.7e18`.
    let double = text.parse::<f64>().ok();
    let double = double.filter(|time| (0.0..u64::MAX as f64).contains(time));
    let Some(time) = text.parse().ok().or(double.map(|time| time as u64)) else {
        let start: String = text.chars().take(40).collect();
        bail!("a span's time is {start:?}, and not Unix nanoseconds");
    };
    Ok(Some(time))
}
