//! What a host holds: the log, which owns the file, and handles to it.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};
use std::{fmt, process};

use super::columns::NoColumns;
use super::draft::Draft;
use super::queue::{Counts, Queue};
use super::request::{Parent, Request};

/// One file of request rows, and the thread that writes it. Dropping it is a
/// [`shutdown`](Self::shutdown).
///
/// ```
/// use telemetry_ops::requests::{Outcome, RequestLog};
///
/// # let folder = tempfile::tempdir()?;
/// let log = RequestLog::builder().folder(folder.path()).start()?;
/// log.begin("client-1").finish(Outcome::Rejected429);
/// assert_eq!(log.flush().written, 1);
///
/// let _unfinished = log.begin("client-2");
/// let counts = log.shutdown();
/// assert_eq!((counts.written, counts.dropped, counts.closed), (2, 0, true));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "dropping it closes the file"]
pub struct RequestLog<C: ?Sized = NoColumns> {
    handle: Handle<C>,
    path: Option<PathBuf>,
    /// A forked child has the log, but not its thread.
    process: u32,
}

impl<C: ?Sized> RequestLog<C> {
    pub(super) fn new(queue: Option<Arc<Queue>>, path: Option<PathBuf>) -> Self {
        let columns = PhantomData;
        Self {
            handle: Handle { queue, columns },
            path,
            process: process::id(),
        }
    }

    /// The file, or `None` while rows are off.
    #[must_use]
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// A handle for other threads and tasks.
    #[must_use]
    pub fn handle(&self) -> Handle<C> {
        self.handle.clone()
    }

    /// As [`Handle::begin`].
    pub fn begin(&self, trace_id: &str) -> Request<C> {
        self.handle.begin(trace_id)
    }

    /// As [`Handle::begin_at`].
    pub fn begin_at(&self, trace_id: &str, arrival: Instant) -> Request<C> {
        self.handle.begin_at(trace_id, arrival)
    }

    /// As [`Handle::stopping`].
    pub fn stopping(&self) {
        self.handle.stopping();
    }

    /// Waits, for 10 seconds at most, until each request that has ended is in the file or counted
    /// as dropped. The writer does this by itself ten times a second.
    pub fn flush(&self) -> Counts {
        self.own_queue().map(Queue::flush).unwrap_or_default()
    }

    /// Records each unfinished request as `aborted`, and closes the file. It waits for the disk
    /// for 10 seconds at most.
    pub fn shutdown(mut self) -> Counts {
        self.close()
    }

    fn close(&mut self) -> Counts {
        let counts = self.own_queue().map(Queue::close);
        self.handle.queue = None;
        counts.unwrap_or_default()
    }

    fn own_queue(&self) -> Option<&Queue> {
        let is_own = self.process == process::id();
        self.handle.queue.as_deref().filter(|_| is_own)
    }
}

impl<C: ?Sized> Drop for RequestLog<C> {
    fn drop(&mut self) {
        self.close();
    }
}

impl<C: ?Sized> fmt::Debug for RequestLog<C> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("RequestLog")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

/// Begins requests, from any thread. It does not keep the file open, and never waits for the disk.
///
/// ```
/// use telemetry_ops::requests::{Outcome, RequestLog};
///
/// let log = RequestLog::builder().start()?;
/// let handle = log.handle();
/// let server = std::thread::spawn(move || handle.begin("client-1").finish(Outcome::Rejected400));
/// server.join().unwrap();
/// # Ok::<(), telemetry_ops::requests::Error>(())
/// ```
pub struct Handle<C: ?Sized = NoColumns> {
    queue: Option<Arc<Queue>>,
    columns: PhantomData<fn(&C)>,
}

impl<C: ?Sized> Handle<C> {
    /// A request has arrived now. Call it before tokenizing.
    ///
    /// `trace_id` is the client's `X-Trace-Id`, and the only free text in a row. Its first
    /// [`MAX_TRACE_ID_BYTES`](super::MAX_TRACE_ID_BYTES) are kept as they are. For a client that
    /// sent none, pass `""`, and the row gets a unique one.
    pub fn begin(&self, trace_id: &str) -> Request<C> {
        self.request(trace_id, None, Parent::default())
    }

    /// As [`begin`](Self::begin), for a request that arrived earlier.
    pub fn begin_at(&self, trace_id: &str, arrival: Instant) -> Request<C> {
        self.request(trace_id, Some(arrival), Parent::default())
    }

    /// As [`begin`](Self::begin), with a [traced](super::Builder::traced) log's span under
    /// `parent`, such as the client's, and not in a trace of its own.
    #[cfg(feature = "otel")]
    pub fn begin_under(&self, trace_id: &str, parent: crate::Context) -> Request<C> {
        self.request(trace_id, None, parent)
    }

    /// The engine is shutting down: from now on a dropped request is `aborted`, not `cancelled`.
    /// Call it before stopping the tasks that hold requests.
    pub fn stopping(&self) {
        if let Some(queue) = &self.queue {
            queue.stopping();
        }
    }

    /// The counts so far. A request that begins after the shutdown is dropped, and counted only
    /// here.
    #[must_use]
    pub fn counts(&self) -> Counts {
        self.queue.as_deref().map(Queue::counts).unwrap_or_default()
    }

    fn request(&self, trace_id: &str, arrival: Option<Instant>, parent: Parent) -> Request<C> {
        let Some(queue) = &self.queue else {
            return Request::new(None, None);
        };
        let (now, wall) = (Instant::now(), SystemTime::now());
        #[cfg_attr(not(feature = "otel"), expect(unused_mut))]
        let mut draft = Draft::new(trace_id, arrival.unwrap_or(now), now, wall);
        let context = queue.columns.is_traced.then_some(parent);
        #[cfg(feature = "otel")]
        let context = context.map(|parent| draft.trace(parent));
        let ticket = queue.begin(draft, !trace_id.is_empty());
        Request::new(ticket.map(|ticket| (Arc::clone(queue), ticket)), context)
    }
}

impl<C: ?Sized> Clone for Handle<C> {
    fn clone(&self) -> Self {
        Self {
            queue: self.queue.clone(),
            columns: PhantomData,
        }
    }
}

impl<C: ?Sized> fmt::Debug for Handle<C> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Handle")
            .field("counts", &self.counts())
            .finish_non_exhaustive()
    }
}
