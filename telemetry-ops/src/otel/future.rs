//! Gives a future or stream its context for the length of each poll, and no longer.

use std::fmt;
use std::mem::take;
use std::pin::Pin;
use std::task::{self, Poll};

use futures_core::Stream;

use super::Context;
use super::context::Frame;
use super::span::{OpenSpan, Started};

pin_project_lite::pin_project! {
    /// A future or stream in a span or a [`Context`].
    ///
    /// The context is current only during a poll, and while the inner value is dropped. So
    /// neither waiting nor being cancelled leaves anything behind on the thread.
    ///
    /// ```
    /// # use telemetry_ops::{Group, Span};
    /// # static REQUESTS: Group = Group::new("request", "Each request.");
    /// static REQUEST: Span = Span::umbrella("request", &REQUESTS, "One request.");
    /// # async fn generate() {}
    ///
    /// async fn handle() {
    ///     REQUEST.start().wrap(generate()).await
    /// }
    /// ```
    #[must_use = "futures and streams do nothing unless they are polled"]
    pub struct Traced<T> {
        // `None` only while it is dropped.
        #[pin]
        inner: Option<T>,
        place: PollScope,
    }

    impl<T> PinnedDrop for Traced<T> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            this.place.run(|| this.inner.set(None));
        }
    }
}

struct PollScope {
    context: Context,
    live: Option<Box<OpenSpan>>,
    /// The scopes that the inner value holds across an `await`.
    suspended: Vec<Frame>,
}

impl PollScope {
    fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let _mirror = self.live.as_ref().map(|live| live.mirror().enter());
        let scope = self.context.enter();
        scope.resume(take(&mut self.suspended));
        let result = work();
        self.suspended = scope.suspend();
        result
    }
}

impl Context {
    /// Makes this the current context whenever a future or stream is polled or dropped.
    pub fn wrap<T>(self, inner: T) -> Traced<T> {
        Traced::new(inner, self, None)
    }
}

impl<E> Started<E> {
    /// Puts a future or stream in the span, which ends when that finishes or is dropped.
    pub fn wrap<T>(self, inner: T) -> Traced<T> {
        Traced::new(inner, self.context(), self.live)
    }
}

impl<T> Traced<T> {
    fn new(inner: T, context: Context, live: Option<Box<OpenSpan>>) -> Self {
        let place = PollScope {
            context,
            live,
            suspended: Vec::new(),
        };
        let inner = Some(inner);
        Self { inner, place }
    }

    /// Ends the span if `is_last` says so.
    fn step<R>(
        self: Pin<&mut Self>,
        poll: impl FnOnce(Pin<&mut T>) -> Poll<R>,
        is_last: impl FnOnce(&R) -> bool,
    ) -> Poll<R> {
        let this = self.project();
        let inner = this.inner.as_pin_mut();
        let polled = this.place.run(|| inner.map_or(Poll::Pending, poll));
        if matches!(&polled, Poll::Ready(value) if is_last(value)) {
            this.place.live = None;
        }
        polled
    }
}

impl<T: Future> Future for Traced<T> {
    type Output = T::Output;

    fn poll(self: Pin<&mut Self>, task: &mut task::Context) -> Poll<Self::Output> {
        self.step(|inner| inner.poll(task), |_| true)
    }
}

impl<T: Stream> Stream for Traced<T> {
    type Item = T::Item;

    fn poll_next(self: Pin<&mut Self>, task: &mut task::Context) -> Poll<Option<Self::Item>> {
        self.step(|inner| inner.poll_next(task), Option::is_none)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.as_ref().map_or((0, None), Stream::size_hint)
    }
}

impl<T> fmt::Debug for Traced<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Traced")
            .field("context", &self.place.context)
            .finish_non_exhaustive()
    }
}
