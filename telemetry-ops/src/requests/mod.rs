//! One row for each request, on the operator's disk: when it came, how it ended, and where its
//! time went. A row never holds a prompt or an output.
//!
//! The files follow version 1 of the request-trace contract of
//! [BlameGraph](https://github.com/AdvayMonga/BlameGraph) (`lab/TRACE.md`).
//! `telemetry requests check` and `telemetry requests summary` read them.
//!
//! ```
//! use telemetry_ops::requests::{Outcome, RequestLog};
//!
//! // Off, with no thread and no file, unless TELEMETRY_DIR names a folder.
//! let log = RequestLog::builder().start()?;
//!
//! let mut request = log.begin("the client's X-Trace-Id");
//! request.prompt_tokens(512).prefill_started();
//! for _ in 0..20 {
//!     request.tokens(1);
//! }
//! request.finish(Outcome::Ok);
//!
//! log.shutdown();
//! # Ok::<(), telemetry_ops::requests::Error>(())
//! ```
//!
//! A thread of its own writes the rows, from a bounded queue. When the queue or the disk is full,
//! a row is dropped and counted in the file's meta; no request waits.
//!
//! In SQLite, a boolean of yours is 0 or 1, and an array is JSON text. In both formats an integer
//! past 2⁶³ − 1 is its digits as text.
//!
//! # When things go wrong
//!
//! | Event | Result |
//! |---|---|
//! | The folder cannot be written | `start` fails, and says why |
//! | The queue is full | the row is counted in `rows_dropped` |
//! | The disk is full | the same, with one line on stderr. The file keeps whole rows, and its final counts go into space that it already has (which a copy-on-write file system may not grant) |
//! | The wall clock is before 2000, or a request takes over a day | the row is dropped and counted, since the format does not allow such times |
//! | `kill -9` | the file shows `closed = 0` and holds every row that was flushed. `rows_written` may lag. Keep a `*.sqlite-wal` with its database |
//! | A request begins after `shutdown()` | the file is closed, so only `Handle::counts` counts it as dropped |
//! | The disk does not answer | `flush` and `shutdown` return after 10 seconds |
//! | The process forks | the child must start a log of its own |

// Public for the `telemetry` program alone.
#[doc(hidden)]
#[path = "contract.rs"]
pub mod __contract;
mod builder;
mod columns;
mod draft;
mod latency;
mod log;
mod queue;
mod request;
#[cfg(feature = "review")]
pub mod review;
mod row;
mod store;
#[cfg(feature = "otel")]
mod traced;
mod writer;

pub use self::__contract::Outcome;
pub use self::builder::{Builder, Error};
pub use self::columns::NoColumns;
pub use self::draft::MAX_TRACE_ID_BYTES;
pub use self::log::{Handle, RequestLog};
pub use self::queue::Counts;
pub use self::request::Request;
pub use self::store::Format;
#[cfg(feature = "otel")]
pub use self::traced::{GROUP, SIGNALS};
