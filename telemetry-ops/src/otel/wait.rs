//! A polling wait, as one idle span.

use std::fmt;
use std::marker::PhantomData;

use opentelemetry::KeyValue;
use opentelemetry::trace::Span as _;
use telemetry_core::Telemetry;
use telemetry_format::manifest::Field;

use super::bucket::POLLS_KEY;
use super::span::{Declaration, DeclaredSpan, OpenSpan, Role};
use super::{Attributes, Group, NoAttributes};

/// The declaration of a wait: one idle span however often it polls, with the count in
/// `goodput.polls`. It is never a parent, so work that is done meanwhile keeps its own place.
///
/// ```
/// use telemetry_ops::{Group, Wait};
///
/// static STEPS: Group = Group::new("step", "Each step of the engine.");
/// static NO_WORK: Wait = Wait::new("wait_for_work", &STEPS, "The queue is empty.");
///
/// # let mut queue = vec![1];
/// let mut waiting = NO_WORK.start();
/// let job = loop {
///     waiting.polled();
///     match queue.pop() {
///         Some(job) => break job,
///         None => std::thread::yield_now(),
///     }
/// };
/// drop(waiting);
/// ```
pub struct Wait<A = NoAttributes> {
    declaration: Declaration,
    attributes: PhantomData<fn(A)>,
}

impl<A> Wait<A> {
    /// Declares a wait. List it among the catalog's spans.
    #[must_use]
    pub const fn new(name: &'static str, group: &'static Group, description: &'static str) -> Self {
        Self {
            declaration: Declaration::new(name, group, Role::Wait, description),
            attributes: PhantomData,
        }
    }
}

impl Wait {
    /// Begins to wait.
    #[inline]
    pub fn start(&'static self) -> Waiting {
        let live = self.declaration.start(|_| ());
        Waiting { live, polls: 0 }
    }
}

impl<A: Telemetry> Wait<A> {
    /// Begins to wait. `attributes` is called only if the span is on and sampled.
    #[inline]
    pub fn start_with(&'static self, attributes: impl FnOnce() -> A) -> Waiting {
        let live = self.declaration.start(|live| live.describe(attributes));
        Waiting { live, polls: 0 }
    }
}

impl<A: Attributes> DeclaredSpan for Wait<A> {
    fn declaration(&self) -> &Declaration {
        &self.declaration
    }

    fn fields(&self) -> Vec<Field> {
        A::fields()
    }
}

impl<A> fmt::Debug for Wait<A> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_tuple("Wait")
            .field(&self.declaration.name)
            .finish()
    }
}

/// A wait in progress. It ends when it is dropped, and may be held across an `await`.
#[must_use = "the wait ends when this is dropped"]
pub struct Waiting {
    live: Option<Box<OpenSpan>>,
    polls: i64,
}

impl Waiting {
    /// Counts one poll.
    #[inline]
    pub fn polled(&mut self) {
        self.polls = self.polls.saturating_add(1);
    }
}

impl Drop for Waiting {
    #[inline]
    fn drop(&mut self) {
        if let Some(live) = &mut self.live {
            live.span
                .set_attribute(KeyValue::new(POLLS_KEY, self.polls));
        }
    }
}

impl fmt::Debug for Waiting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Waiting")
            .field("polls", &self.polls)
            .finish_non_exhaustive()
    }
}
