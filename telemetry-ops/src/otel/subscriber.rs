//! Fits into the host's `tracing` subscriber. Nothing is exported from there.

use std::sync::{Once, OnceLock};

use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id};
use tracing::{Level, Metadata, Subscriber};
use tracing_core::field::FieldSet;
use tracing_core::{Callsite, Interest, Kind, callsite, identify_callsite};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::{self, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::context::{self, FrameOwner};
use super::{Context, running};

/// Shows a declared span to the host's subscriber, so that log lines appear inside it.
pub(super) struct Mirror {
    name: &'static str,
    metadata: OnceLock<Metadata<'static>>,
    registered: Once,
}

impl Mirror {
    pub(super) const fn new(name: &'static str) -> Self {
        Self {
            name,
            metadata: OnceLock::new(),
            registered: Once::new(),
        }
    }

    pub(super) fn open(&'static self, context: Context) -> tracing::Span {
        if LevelFilter::current() < Level::INFO {
            return tracing::Span::none();
        }
        let metadata = self.metadata.get_or_init(|| {
            let fields = FieldSet::new(&[], identify_callsite!(self));
            let (name, target, level) = (self.name, "telemetry_ops", Level::INFO);
            Metadata::new(name, target, level, None, None, None, fields, Kind::SPAN)
        });
        self.registered.call_once(|| callsite::register(self));
        if !tracing::dispatcher::get_default(|subscriber| subscriber.enabled(metadata)) {
            return tracing::Span::none();
        }
        // `layer` notes the context in which a span is made, and a mirror must get its span's context.
        let _scope = context.enter();
        tracing::Span::new(metadata, &metadata.fields().value_set_all(&[]))
    }
}

impl Callsite for Mirror {
    /// The subscriber is asked each time, which is little beside the cost of a span that is on.
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        self.metadata
            .get()
            .expect("a callsite is named only by its own metadata")
    }
}

/// A layer through which the trace follows the host's own `tracing` spans, from `INFO` up, to
/// other threads and tasks, as with `in_current_span()`. It exports none of them.
///
/// It is optional. With or without it, each declared span that is on is also an `INFO` span of
/// the target `telemetry_ops` in whatever subscriber the host has. A host that uses
/// `tracing-opentelemetry` should filter that target out, or it exports each span twice.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// tracing_subscriber::registry()
///     // .with(the host's own layers)
///     .with(telemetry_ops::layer())
///     .init();
/// ```
#[must_use]
pub fn layer<S>() -> impl Layer<S> + Send + Sync + 'static
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    // With no filter, the layer would switch on every callsite that the host's layers have off.
    let spans = filter_fn(|metadata| metadata.is_span() && *metadata.level() <= Level::INFO);
    ContextLayer.with_filter(spans.with_max_level_hint(Level::INFO))
}

struct ContextLayer;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for ContextLayer {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, registry: layer::Context<S>) {
        if !running::is_on() || attributes.is_root() {
            return;
        }
        let context = match attributes.parent() {
            Some(parent) => context_of(parent, &registry),
            None => context::innermost(),
        };
        if let (Some(context), Some(span)) = (context, registry.span(id)) {
            span.extensions_mut().replace(context);
        }
    }

    fn on_enter(&self, id: &Id, registry: layer::Context<S>) {
        if let Some(context) = running::is_on()
            .then(|| context_of(id, &registry))
            .flatten()
        {
            context::push(context, Some(FrameOwner::Host(id.into_u64())));
        }
    }

    fn on_exit(&self, id: &Id, _: layer::Context<S>) {
        context::remove(FrameOwner::Host(id.into_u64()));
    }
}

fn context_of<S: Subscriber + for<'a> LookupSpan<'a>>(
    id: &Id,
    registry: &layer::Context<S>,
) -> Option<Context> {
    registry.span(id)?.extensions().get().copied()
}
