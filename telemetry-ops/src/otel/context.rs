//! The place in a trace at which a thread is working.

use std::cell::RefCell;
use std::marker::PhantomData;

use opentelemetry::trace::TraceContextExt;

use super::parent::Parent;
use super::{Bucket, running};

/// The parent of the spans that start under it, and any override of their bucket.
///
/// Copy it to another thread, [`wrap`](Self::wrap) a future in it, [`inject`](Self::inject) it
/// into headers, or make it a field of a message: serde writes it as a W3C `traceparent` or as
/// `null`. Only the ids and the sampling flag cross to another process.
///
/// ```
/// use telemetry_ops::Context;
///
/// let context = Context::current();
/// std::thread::spawn(move || {
///     let _scope = context.enter();
///     // Spans that start here join the first thread's trace.
/// });
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    pub(super) parent: Option<Parent>,
    pub(super) bucket: Option<Bucket>,
}

impl Context {
    /// No parent: a span that starts under it begins a new trace.
    pub const NONE: Self = Self {
        parent: None,
        bucket: None,
    };

    /// The innermost span or scope of this thread, else the span that launched this process.
    #[must_use]
    pub fn current() -> Self {
        innermost().unwrap_or_else(|| Self {
            parent: running::with(|running| running.inherited).flatten(),
            bucket: None,
        })
    }

    /// The same parent, with every leaf span under it in this bucket.
    #[must_use]
    pub const fn with_bucket(mut self, bucket: Bucket) -> Self {
        self.bucket = Some(bucket);
        self
    }

    /// Makes this the current context until the scope is dropped.
    pub fn enter(self) -> Scope {
        Scope {
            key: push(self, None),
            thread: PhantomData,
        }
    }

    /// Making the SDK's context allocates, so the thread keeps its last context for the next sibling.
    pub(super) fn with_sdk<T>(self, work: impl FnOnce(&opentelemetry::Context) -> T) -> Option<T> {
        thread_local! {
            static LAST: RefCell<Option<(Option<Parent>, opentelemetry::Context)>> = const { RefCell::new(None) };
        }
        let result = LAST.try_with(|last| match &mut *last.borrow_mut() {
            Some((parent, context)) if *parent == self.parent => work(context),
            last => work(&last.insert((self.parent, self.to_sdk())).1),
        });
        result.ok()
    }

    pub(super) fn to_sdk(self) -> opentelemetry::Context {
        let empty = opentelemetry::Context::new();
        match self.parent {
            None => empty,
            Some(parent) => empty.with_remote_span_context(parent.to_sdk()),
        }
    }
}

impl Bucket {
    /// Puts every leaf span that starts in the scope into this bucket. A [`Wait`](super::Wait)
    /// stays idle. For a future, see [`Context::with_bucket`].
    ///
    /// ```
    /// # use telemetry_ops::Bucket;
    /// # fn forward_pass() {}
    /// let _warm_up = Bucket::Overhead.enter();
    /// forward_pass();
    /// ```
    pub fn enter(self) -> Scope {
        Context::current().with_bucket(self).enter()
    }
}

/// Keeps a [`Context`] current on this thread. Scopes may be dropped in any order.
#[derive(Debug)]
#[must_use = "the scope ends when this is dropped"]
pub struct Scope {
    key: FrameOwner,
    thread: PhantomData<*const ()>,
}

impl Scope {
    /// Ends the scope, and takes out the frames that were opened in it and are still open.
    pub(super) fn suspend(self) -> Vec<Frame> {
        let above = with_stack(|stack| {
            let own = stack.position(self.key)?;
            Some(stack.frames.split_off(own + 1))
        });
        above.flatten().unwrap_or_default()
    }

    /// Puts back what [`suspend`](Self::suspend) took.
    pub(super) fn resume(&self, frames: Vec<Frame>) {
        with_stack(|stack| stack.frames.extend(frames));
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        remove(self.key);
    }
}

/// Who opened a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FrameOwner {
    Scope(u64),
    /// The id of a `tracing` span.
    Host(u64),
}

#[derive(Debug)]
pub(super) struct Frame {
    key: FrameOwner,
    context: Context,
}

struct Stack {
    frames: Vec<Frame>,
    opened: u64,
}

impl Stack {
    fn position(&self, key: FrameOwner) -> Option<usize> {
        self.frames.iter().rposition(|frame| frame.key == key)
    }
}

/// `None` in a destructor that runs after the thread's stack is gone.
fn with_stack<T>(work: impl FnOnce(&mut Stack) -> T) -> Option<T> {
    thread_local! {
        static STACK: RefCell<Stack> = const { RefCell::new(Stack { frames: Vec::new(), opened: 0 }) };
    }
    STACK.try_with(|stack| work(&mut stack.borrow_mut())).ok()
}

pub(super) fn innermost() -> Option<Context> {
    with_stack(|stack| Some(stack.frames.last()?.context)).flatten()
}

/// A context without a bucket of its own inherits the bucket of the enclosing context.
pub(super) fn push(mut context: Context, key: Option<FrameOwner>) -> FrameOwner {
    let pushed = with_stack(|stack| {
        stack.opened += 1;
        let key = key.unwrap_or(FrameOwner::Scope(stack.opened));
        let outer = || stack.frames.last()?.context.bucket;
        context.bucket = context.bucket.or_else(outer);
        stack.frames.push(Frame { key, context });
        key
    });
    pushed.unwrap_or(FrameOwner::Scope(0))
}

pub(super) fn remove(key: FrameOwner) {
    with_stack(|stack| stack.position(key).map(|place| stack.frames.remove(place)));
}
