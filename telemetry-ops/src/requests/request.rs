//! The guard that follows one request.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Instant;

use telemetry_core::Telemetry;

use super::__contract::{Column, Outcome};
use super::columns::NoColumns;
use super::draft::{Draft, cut};
use super::queue::{Queue, Ticket};
use super::row::Value;
use crate::locks::lock;

/// What a span starts under.
#[cfg(feature = "otel")]
pub(super) type Parent = crate::Context;
#[cfg(not(feature = "otel"))]
#[derive(Default)]
pub(super) struct Parent {}

/// Follows one request, and makes its row when it is finished or dropped.
///
/// It reads the clocks itself, so calls in any order give a row that keeps the contract. None
/// waits for the disk, and all do nothing while rows are off. What is never set stays null.
///
/// ```
/// use telemetry_ops::requests::{Outcome, RequestLog};
///
/// # let log = RequestLog::builder().start()?;
/// let mut request = log.begin("client-17");
/// request.prompt_tokens(512).pending_depth(3).kv_blocks(900, 4096);
/// request.prefill_started().cache_hit_tokens(448).tokens(1);
/// for _ in 1..20 {
///     request.decode_step(8).tokens(1);
/// }
/// request.finish(Outcome::Ok);
/// # Ok::<(), telemetry_ops::requests::Error>(())
/// ```
///
/// Dropped unfinished, it records `cancelled`; `aborted` once the log is
/// [stopping](super::Handle::stopping); and `error` if its thread is panicking.
#[must_use = "dropping it records the request as cancelled"]
pub struct Request<C: ?Sized = NoColumns> {
    open: Option<(Arc<Queue>, Ticket)>,
    #[cfg_attr(not(feature = "otel"), expect(dead_code))]
    context: Option<Parent>,
    columns: PhantomData<fn(&C)>,
}

impl<C: ?Sized> Request<C> {
    pub(super) fn new(open: Option<(Arc<Queue>, Ticket)>, context: Option<Parent>) -> Self {
        Self {
            open,
            context,
            columns: PhantomData,
        }
    }

    /// For the spans of this request's work: [`enter`](crate::Context::enter) it, or
    /// [`wrap`](crate::Context::wrap) a future or stream in it. Unless the log is
    /// [traced](super::Builder::traced), it is the current one.
    #[cfg(feature = "otel")]
    #[must_use]
    pub fn context(&self) -> crate::Context {
        self.context.unwrap_or_else(crate::Context::current)
    }

    /// The length of the prompt. Until this is called it is 0, as for a request that was rejected
    /// before it was tokenized.
    pub fn prompt_tokens(&mut self, count: usize) -> &mut Self {
        self.edit(|draft| draft.prompt_tokens = count)
    }

    /// The wait is over, and the prefill runs from now to the first token. The first call counts.
    pub fn prefill_started(&mut self) -> &mut Self {
        self.edit(|draft| draft.prefill_started(Instant::now()))
    }

    /// This many more output tokens exist now. Call it as they are made, also for a client that
    /// does not stream, and leave out the end marker.
    pub fn tokens(&mut self, count: usize) -> &mut Self {
        self.edit(|draft| draft.tokens(count, Instant::now()))
    }

    /// The request was in a decode step, in a batch of this many.
    pub fn decode_step(&mut self, batch_width: usize) -> &mut Self {
        self.edit(|draft| draft.decode_step(batch_width))
    }

    /// How much of the prompt came from a cache. More than the prompt has is recorded as null.
    pub fn cache_hit_tokens(&mut self, count: usize) -> &mut Self {
        self.edit(|draft| draft.cache_hit_tokens = Some(count))
    }

    /// The free blocks of the KV cache at the arrival, out of how many.
    pub fn kv_blocks(&mut self, free: usize, total: usize) -> &mut Self {
        let share = (total > 0 && free <= total).then(|| free as f64 / total as f64);
        self.set(Column::KvFreeBlocks, free)
            .set(Column::KvFreeFrac, share)
    }

    /// Requests that were waiting at the arrival.
    pub fn pending_depth(&mut self, count: usize) -> &mut Self {
        self.set(Column::PendingDepth, count)
    }

    /// Requests that were running at the arrival.
    pub fn active_size(&mut self, count: usize) -> &mut Self {
        self.set(Column::ActiveSize, count)
    }

    /// The limit on a batch at the arrival.
    pub fn max_batch_size(&mut self, count: usize) -> &mut Self {
        self.set(Column::MaxBatchSize, count)
    }

    /// Conversations that were open at the arrival.
    pub fn concurrent_sessions(&mut self, count: usize) -> &mut Self {
        self.set(Column::ConcurrentSessions, count)
    }

    /// How often the request has been evicted so far.
    pub fn preempted(&mut self, times: usize) -> &mut Self {
        self.set(Column::Preempted, times)
    }

    /// The engine's number for the conversation. It is no text, which a client could fill.
    pub fn session_id(&mut self, number: u64) -> &mut Self {
        let text = || Value::Text(number.to_string());
        self.edit(|draft| draft.row.set(Column::SessionId, text()))
    }

    /// The request's place in its conversation.
    pub fn turn_index(&mut self, index: usize) -> &mut Self {
        self.set(Column::TurnIndex, index)
    }

    /// The engine's own word for how it prefilled, such as `"chunked"`.
    pub fn prefill_mode(&mut self, mode: &'static str) -> &mut Self {
        self.set(Column::PrefillMode, cut(mode))
    }

    /// Ends the request. One that is [`Outcome::Ok`] ended at its last token, and any other now.
    pub fn finish(mut self, outcome: Outcome) {
        self.end(Some(outcome));
    }

    fn end(&mut self, outcome: Option<Outcome>) {
        if let Some((queue, ticket)) = self.open.take() {
            queue.end(ticket, outcome);
        }
    }

    fn set(&mut self, column: Column, value: impl Into<Value>) -> &mut Self {
        self.edit(|draft| draft.row.set(column, value))
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Draft)) -> &mut Self {
        if let Some((_, ticket)) = &self.open
            && let Some(draft) = &mut *lock(&ticket.draft)
        {
            edit(draft);
        }
        self
    }
}

impl<C: Telemetry + ?Sized> Request<C> {
    /// Fills the host's own [columns](super::Builder::columns). The last call counts.
    pub fn columns(&mut self, columns: &C) -> &mut Self {
        // The host's `with` functions run before the lock is taken.
        let Some((queue, _)) = &self.open else {
            return self;
        };
        let values = queue.columns.values(columns);
        self.edit(|draft| draft.row.host = values)
    }
}

impl<C: ?Sized> Drop for Request<C> {
    fn drop(&mut self) {
        self.end(std::thread::panicking().then_some(Outcome::Error));
    }
}

impl<C: ?Sized> fmt::Debug for Request<C> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Request").finish_non_exhaustive()
    }
}
