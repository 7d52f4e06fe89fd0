//! Each span of a file, with the process that it is from.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::files::OtlpReader;
use super::source::Source;
use super::wire::{self, Attribute, Event, Json, List, Request, Status, hash_id, scalar, time};
use crate::jobs::words;

#[derive(Default)]
pub(crate) struct Span<'a> {
    pub(crate) name: String,
    /// Its start and end in nanoseconds. `None` if it lacks a time, or ends before it starts.
    pub(crate) times: Option<(u64, u64)>,
    /// In lower case.
    pub(crate) trace: Option<String>,
    /// A hash of its trace's id and its own.
    pub(crate) id: Option<u64>,
    pub(crate) parent: Option<u64>,
    /// In lower case.
    pub(crate) bucket: Option<String>,
    kind: Json<'a>,
    attributes: List<Attribute<'a>>,
    status: Json<'a>,
    events: Json<'a>,
}

impl<'a> Span<'a> {
    fn of(span: wire::Span<'a>) -> Result<Self> {
        let times = time(span.start_time_unix_nano)?.zip(time(span.end_time_unix_nano)?);
        let trace = scalar(span.trace_id).map(|id| id.to_ascii_lowercase());
        let [id, parent] = [span.span_id, span.parent_span_id]
            .map(|id| Some(hash_id((&trace, scalar(id)?.to_ascii_lowercase()))));
        let bucket = span.attributes.get("goodput.bucket");
        Ok(Self {
            name: span.name.unwrap_or_default(),
            times: times.filter(|(start, end)| start <= end),
            trace,
            id,
            parent,
            bucket: bucket.map(|bucket| bucket.to_lowercase()),
            kind: span.kind,
            attributes: span.attributes,
            status: span.status,
            events: span.events,
        })
    }

    pub(crate) fn attribute(&self, key: &str) -> Option<String> {
        self.attributes.get(key)
    }

    /// Whether the span is a server's work on a request from outside.
    pub(crate) fn serves_a_request(&self) -> bool {
        let kind = self.kind.map(RawValue::get);
        matches!(kind, Some("2" | r#""SPAN_KIND_SERVER""#))
    }

    /// `None` unless the span failed. The text is empty if the span does not say why.
    pub(crate) fn error(&self) -> Option<String> {
        let status = self.status.and_then(|json| Status::deserialize(json).ok());
        let Status { code, message } = status.unwrap_or_default();
        let kind = self.attribute("error.type");
        if !matches!(scalar(code).as_deref(), Some("2" | "STATUS_CODE_ERROR")) {
            return kind.map(|kind| words::name(&kind));
        }
        let exception = || {
            let events = List::<Event>::deserialize(self.events?).ok()?;
            let get = |key| events.items.last()?.attributes.get(key);
            let message = get("exception.message").map(|message| format!(": {message}"));
            Some(get("exception.type")? + &message.unwrap_or_default())
        };
        let error = scalar(message).or_else(exception).or(kind);
        Some(words::cut(&error.unwrap_or_default(), 300))
    }
}

impl OtlpReader {
    pub(crate) fn spans(
        &mut self,
        path: &Path,
        mut take: impl FnMut(&Source, &Span),
    ) -> Result<()> {
        self.requests(path, "resourceSpans", |text| {
            let Some(resources) = serde_json::from_str::<Request>(text)?.resource_spans else {
                return Ok(false);
            };
            for resource in resources.items {
                let source = Source::of(resource.resource);
                for scope in resource.scope_spans.items {
                    (0..scope.spans.empty).for_each(|_| take(&source, &Span::default()));
                    for span in scope.spans.items {
                        take(&source, &Span::of(span)?);
                    }
                }
            }
            Ok(true)
        })
    }
}
