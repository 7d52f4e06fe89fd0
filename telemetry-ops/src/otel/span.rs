//! Declared spans, and their guards.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::SystemTime;

use opentelemetry::KeyValue;
use opentelemetry::trace::{Span as _, SpanBuilder, Status, Tracer};
use telemetry_core::Telemetry;
use telemetry_format::manifest::Field;

use super::bucket::BUCKET_KEY;
use super::context;
use super::parent::Parent;
use super::subscriber::Mirror;
use super::{Attributes, Bucket, Context, NoAttributes, Scope, attributes, running};

/// Spans that an operator turns on and off together.
#[derive(Debug)]
pub struct Group {
    pub(super) name: &'static str,
    #[cfg_attr(not(feature = "review"), allow(dead_code))]
    pub(super) description: &'static str,
}

impl Group {
    /// Declares a group. Make it a `static`.
    #[must_use]
    pub const fn new(name: &'static str, description: &'static str) -> Self {
        Self { name, description }
    }
}

/// A [`Span`] or a [`Wait`](super::Wait), whatever its attributes.
pub trait AnySpan: DeclaredSpan {}

impl<T: DeclaredSpan> AnySpan for T {}

#[doc(hidden)]
pub trait DeclaredSpan: Sync {
    fn declaration(&self) -> &Declaration;
    fn fields(&self) -> Vec<Field>;
}

/// A span's declaration. Make it a `static`, and list it in the [`Catalog`](super::Catalog).
///
/// `A` is the attributes that are known at its start, and `E` those known at its end.
///
/// ```
/// use telemetry_core::Telemetry;
/// use telemetry_ops::{Bucket, Group, Span};
///
/// #[derive(Telemetry)]
/// struct Batch {
///     /// Sequences in the batch.
///     #[telemetry]
///     sequences: usize,
/// }
///
/// static STEPS: Group = Group::new("step", "Each step of the engine.");
/// static STEP: Span<Batch> = Span::leaf("step", &STEPS, Bucket::Productive, "One forward pass.");
///
/// fn step(batch: &[u32]) {
///     let _span = STEP.enter_with(|| Batch { sequences: batch.len() });
///     // …
/// }
/// ```
pub struct Span<A = NoAttributes, E = NoAttributes> {
    declaration: Declaration,
    attributes: PhantomData<fn(A, E)>,
}

impl<A, E> Span<A, E> {
    /// A span whose time counts towards a bucket.
    #[must_use]
    pub const fn leaf(
        name: &'static str,
        group: &'static Group,
        bucket: Bucket,
        description: &'static str,
    ) -> Self {
        Self {
            declaration: Declaration::new(name, group, Role::Leaf(bucket), description),
            attributes: PhantomData,
        }
    }

    /// A span that gives the trace its shape, and whose time counts towards no bucket.
    #[must_use]
    pub const fn umbrella(
        name: &'static str,
        group: &'static Group,
        description: &'static str,
    ) -> Self {
        Self {
            declaration: Declaration::new(name, group, Role::Umbrella, description),
            attributes: PhantomData,
        }
    }
}

impl<E> Span<NoAttributes, E> {
    /// Starts the span, as the parent of what this thread starts until the guard is dropped.
    #[inline]
    pub fn enter(&'static self) -> Entered<E> {
        Entered::new(self.declaration.start(|_| ()))
    }

    /// Starts the span without entering it, for a future or for work that changes threads.
    #[inline]
    pub fn start(&'static self) -> Started<E> {
        Started::new(self.declaration.start(|_| ()))
    }

    /// For work that began earlier.
    pub(crate) fn start_at(&'static self, time: SystemTime) -> Started<E> {
        let listed = || self.declaration.start_listed(Some(time));
        Started::new(self.declaration.is_on().then(listed).flatten())
    }
}

impl<A: Telemetry, E> Span<A, E> {
    /// As [`enter`](Span::enter). `attributes` is called only if the span is on and sampled.
    #[inline]
    pub fn enter_with(&'static self, attributes: impl FnOnce() -> A) -> Entered<E> {
        Entered::new(self.declaration.start(|live| live.describe(attributes)))
    }

    /// As [`start`](Span::start). `attributes` is called only if the span is on and sampled.
    #[inline]
    pub fn start_with(&'static self, attributes: impl FnOnce() -> A) -> Started<E> {
        Started::new(self.declaration.start(|live| live.describe(attributes)))
    }
}

impl<A: Attributes, E: Attributes> DeclaredSpan for Span<A, E> {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn fields(&self) -> Vec<Field> {
        [A::fields(), E::fields()].concat()
    }
}

impl<A, E> fmt::Debug for Span<A, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_tuple("Span")
            .field(&self.declaration.name)
            .finish()
    }
}

/// A span that is not entered, and can move between threads. It ends when it is dropped.
#[must_use = "the span ends when this is dropped"]
pub struct Started<E = NoAttributes> {
    pub(super) live: Option<Box<OpenSpan>>,
    end: PhantomData<fn(E)>,
}

/// A span that is current on this thread. It ends when it is dropped.
///
/// It is not `Send`. In async code, [`wrap`](Started::wrap) the future instead.
#[must_use = "the span ends when this is dropped"]
pub struct Entered<E = NoAttributes> {
    // Held as one pointer, so that a span that is off has one word to write and to check.
    live: Option<Box<OpenSpan>>,
    end: PhantomData<*const E>,
}

impl<E> Started<E> {
    #[inline]
    fn new(live: Option<Box<OpenSpan>>) -> Self {
        let end = PhantomData;
        Self { live, end }
    }

    pub(crate) fn recorded_trace_id(&self) -> Option<String> {
        let span = self.live.as_ref()?.span.span_context();
        span.is_sampled().then(|| span.trace_id().to_string())
    }

    /// Runs `work` with this span as the parent of what it starts.
    pub fn in_scope<T>(&self, work: impl FnOnce() -> T) -> T {
        let _inside = self.live.as_deref().map(OpenSpan::inside);
        work()
    }
}

impl<E> Entered<E> {
    #[inline]
    fn new(mut live: Option<Box<OpenSpan>>) -> Self {
        if let Some(live) = &mut live {
            live.enter();
        }
        let end = PhantomData;
        Self { live, end }
    }
}

macro_rules! guard {
    ($($guard:ident)*) => {$(
        impl<E> $guard<E> {
            /// The context of this span's children. If the span is off, it is the current one.
            #[must_use]
            pub fn context(&self) -> Context {
                self.live.as_ref().map_or_else(Context::current, |live| live.context)
            }

            /// Marks the span as failed, as a panic does. There is no message, since an error's
            /// text can hold anything.
            pub fn fail(&mut self) {
                if let Some(live) = &mut self.live {
                    live.span.set_status(Status::error(""));
                }
            }

            /// Ends the span with the attributes of its end, which are evaluated only if it is
            /// on and sampled.
            #[inline]
            pub fn end_with(self, attributes: impl FnOnce() -> E)
            where
                E: Telemetry,
            {
                if let Some(mut live) = self.live {
                    live.describe(attributes);
                }
            }
        }

        impl<E> fmt::Debug for $guard<E> {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                let context = self.live.as_ref().map(|live| live.context);
                formatter.debug_tuple(stringify!($guard)).field(&context).finish()
            }
        }
    )*};
}

guard!(Started Entered);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Leaf(Bucket),
    Umbrella,
    Wait,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    /// Not in the running catalog.
    Unlisted,
    Off,
    On,
}

/// What a span is, apart from the types of its attributes.
#[doc(hidden)]
pub struct Declaration {
    pub(super) name: &'static str,
    pub(super) group: &'static Group,
    pub(super) role: Role,
    #[cfg_attr(not(feature = "review"), allow(dead_code))]
    pub(super) description: &'static str,
    state: AtomicU8,
    mirror: Mirror,
}

impl Declaration {
    pub(super) const fn new(
        name: &'static str,
        group: &'static Group,
        role: Role,
        description: &'static str,
    ) -> Self {
        Self {
            name,
            group,
            role,
            description,
            state: AtomicU8::new(State::Unlisted as u8),
            mirror: Mirror::new(name),
        }
    }

    pub(super) fn set(&self, state: State) {
        self.state.store(state as u8, Ordering::Relaxed);
    }

    #[inline]
    pub(super) fn start(
        &'static self,
        describe: impl FnOnce(&mut OpenSpan),
    ) -> Option<Box<OpenSpan>> {
        if !self.is_on() {
            return None;
        }
        let mut live = self.start_listed(None)?;
        describe(&mut live);
        Some(live)
    }

    #[inline]
    fn is_on(&self) -> bool {
        running::is_on() && self.state.load(Ordering::Relaxed) != State::Off as u8
    }

    #[inline(never)]
    fn start_listed(&'static self, time: Option<SystemTime>) -> Option<Box<OpenSpan>> {
        if self.state.load(Ordering::Relaxed) != State::On as u8 {
            running::note_undeclared(self.name);
            return None;
        }
        let context = Context::current();
        let bucket = match self.role {
            Role::Leaf(own) => Some(context.bucket.unwrap_or(own)),
            Role::Wait => Some(Bucket::Idle),
            Role::Umbrella => None,
        };
        let mut live = running::with(|running| {
            let tracer = running.tracer.as_ref()?;
            let mut builder = SpanBuilder::from_name(self.name);
            builder.start_time = time;
            context.with_sdk(|parent| {
                Box::new(OpenSpan {
                    span: tracer.build_with_context(builder, parent),
                    context,
                    mirror: tracing::Span::none(),
                    frame: None,
                    unwinding: std::thread::panicking(),
                })
            })
        })??;
        if let Some(bucket) = bucket {
            live.span
                .set_attribute(KeyValue::new(BUCKET_KEY, bucket.name()));
        }
        live.context.parent = Parent::of(live.span.span_context());
        live.mirror = self.mirror.open(live.context);
        Some(live)
    }
}

/// A span that is on. The SDK ends it when it is dropped.
pub(super) struct OpenSpan {
    pub(super) span: opentelemetry_sdk::trace::Span,
    context: Context,
    mirror: tracing::Span,
    /// Set while an [`Entered`] holds it.
    frame: Option<context::FrameOwner>,
    /// Whether the span began during a panic, which then does not mark the span as failed.
    unwinding: bool,
}

impl OpenSpan {
    pub(super) fn describe<A: Telemetry>(&mut self, attributes: impl FnOnce() -> A) {
        if self.span.is_recording() {
            attributes::each(&attributes(), |attribute| {
                self.span.set_attribute(attribute)
            });
        }
    }

    fn inside(&self) -> (tracing::span::Entered<'_>, Scope) {
        (self.mirror.enter(), self.context.enter())
    }

    pub(super) fn mirror(&self) -> &tracing::Span {
        &self.mirror
    }

    fn enter(&mut self) {
        self.mirror
            .with_subscriber(|(id, subscriber)| subscriber.enter(id));
        self.frame = Some(context::push(self.context, None));
    }
}

impl Drop for OpenSpan {
    fn drop(&mut self) {
        if let Some(frame) = self.frame {
            context::remove(frame);
            self.mirror
                .with_subscriber(|(id, subscriber)| subscriber.exit(id));
        }
        if std::thread::panicking() && !self.unwinding {
            self.span.set_status(Status::error(""));
        }
    }
}
