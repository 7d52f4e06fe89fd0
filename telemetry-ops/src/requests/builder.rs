//! Decides whether rows are on, and starts their writer.

use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;
use std::{env, fmt, io, process, thread};

use telemetry_core::__ops::LineFile;
use telemetry_core::Telemetry;

use super::columns::{Columns, NoColumns};
use super::log::RequestLog;
use super::queue::Queue;
use super::row::Value;
use super::store::Format;
use super::writer::Writer;

/// Sets up a [`RequestLog`].
///
/// ```
/// use telemetry_ops::requests::RequestLog;
///
/// # let folder = tempfile::tempdir()?;
/// let log = RequestLog::builder().folder(folder.path()).capacity(1024).start()?;
/// assert!(log.path().is_some_and(|path| path.exists()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "call `start`"]
pub struct Builder<C: ?Sized = NoColumns> {
    settings: Settings,
    columns: PhantomData<fn(&C)>,
}

#[derive(Debug)]
struct Settings {
    folder: Option<PathBuf>,
    format: Format,
    capacity: usize,
    config_id: Value,
    is_traced: bool,
}

impl RequestLog {
    /// A log in JSON Lines, which is on if `TELEMETRY_DIR` names a folder.
    pub fn builder() -> Builder {
        let settings = Settings {
            folder: None,
            format: Format::default(),
            capacity: 16_384,
            config_id: Value::Null,
            is_traced: false,
        };
        Builder {
            settings,
            columns: PhantomData,
        }
    }
}

impl<C: Telemetry + ?Sized> Builder<C> {
    /// Turns rows on, in this folder and not in `TELEMETRY_DIR`. It is made if it is missing, and
    /// many logs and processes can share it.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.folder = Some(folder.into());
        self
    }

    /// How the rows are stored.
    pub fn format(mut self, format: Format) -> Self {
        self.settings.format = format;
        self
    }

    /// How many rows may wait for the disk before further ones are dropped: 16,384 unless set, and
    /// at least 1. Each takes about 1 KiB.
    pub fn capacity(mut self, rows: usize) -> Self {
        self.settings.capacity = rows.max(1);
        self
    }

    /// Gives each row this config's digest as its `config_id`.
    pub fn config(mut self, config: &(impl Telemetry + ?Sized)) -> Self {
        let capture = telemetry_core::capture(config);
        self.settings.config_id = capture.succeeded().then(|| capture.config_digest()).into();
        self
    }

    /// Adds a column for each key of a type, which [`Request::columns`](super::Request::columns)
    /// fills. The type faces the same rules as a config, so it cannot hold a prompt.
    ///
    /// ```
    /// use telemetry_core::Telemetry;
    /// use telemetry_ops::requests::{Outcome, RequestLog};
    ///
    /// #[derive(Telemetry)]
    /// struct Columns {
    ///     /// Draft tokens that were kept.
    ///     #[telemetry]
    ///     accepted_tokens: u32,
    /// }
    ///
    /// let log = RequestLog::builder().columns::<Columns>().start()?;
    /// let mut request = log.begin("client-17");
    /// request.columns(&Columns { accepted_tokens: 31 });
    /// request.finish(Outcome::Ok);
    /// # Ok::<(), telemetry_ops::requests::Error>(())
    /// ```
    pub fn columns<D: Telemetry + ?Sized>(self) -> Builder<D> {
        Builder {
            settings: self.settings,
            columns: PhantomData,
        }
    }

    /// Has each request's guard do the tracing too, so that nothing is recorded twice.
    ///
    /// The guard then opens a span in a trace of its own, ends it with the row's outcome, feeds the
    /// latency metrics, and writes the trace's id into the column `otel_trace_id`. Your catalog
    /// must include [`SIGNALS`](super::SIGNALS). Rows and tracing are each on or off on their own.
    ///
    /// The span has failed if the outcome is `error`, `expired`, `preempted` or `aborted`. The
    /// metrics count every request, sampled or not: `gen_ai.server.request.duration`,
    /// `gen_ai.server.time_to_first_token` and `gen_ai.server.time_per_output_token`.
    ///
    /// ```
    /// use telemetry_ops::requests::{self, Outcome, RequestLog};
    /// use telemetry_ops::{Bucket, Catalog, Span, TracingConfig};
    ///
    /// static DECODE: Span = Span::leaf("decode", &requests::GROUP, Bucket::Productive, "Makes one token.");
    /// static CATALOG: Catalog = Catalog::new("acme-engine").spans(&[&DECODE]).including(&[&requests::SIGNALS]);
    ///
    /// fn main() -> Result<(), Box<dyn std::error::Error>> {
    ///     let tracing = CATALOG.start(&TracingConfig::default())?;
    ///     let log = RequestLog::builder().traced().start()?;
    ///
    ///     let mut request = log.begin("the client's X-Trace-Id"); // opens the span `request`
    ///     {
    ///         let _scope = request.context().enter(); // in async code: `request.context().wrap(stream)`
    ///         let _decode = DECODE.enter();
    ///         request.tokens(1);
    ///     }
    ///     request.finish(Outcome::Ok); // ends the span, and feeds the metrics
    ///
    ///     log.shutdown(); // first, as it ends the spans of unfinished requests
    ///     tracing.shutdown();
    ///     Ok(())
    /// }
    /// ```
    #[cfg(feature = "otel")]
    pub fn traced(mut self) -> Self {
        self.settings.is_traced = true;
        self
    }

    pub(super) fn all_columns(&self) -> Columns {
        Columns::of::<C>(self.settings.is_traced)
    }

    /// Makes the file and starts its writer. Without a folder there is neither.
    ///
    /// # Errors
    ///
    /// If the file cannot be made. Also, whether rows are on or off, if one of the host's columns
    /// has the name of another or of one in the contract.
    pub fn start(self) -> Result<RequestLog<C>, Error> {
        let (columns, mut settings) = (self.all_columns(), self.settings);
        let faults = columns.faults();
        if !faults.is_empty() {
            return Err(Error(Cause::Columns(faults)));
        }
        let named = settings.folder.take().or_else(folder_of_environment);
        let Some(folder) = named.filter(|folder| !folder.as_os_str().is_empty()) else {
            let is_traced = columns.is_traced;
            let queue = || Arc::new(Queue::new(String::new(), columns, Value::Null, None));
            return Ok(RequestLog::new(is_traced.then(queue), None));
        };
        match settings.start(&folder, columns) {
            Ok((queue, path)) => Ok(RequestLog::new(Some(queue), Some(path))),
            Err(cause) => Err(Error(Cause::Folder(folder, cause))),
        }
    }
}

impl Settings {
    fn start(self, folder: &Path, columns: Columns) -> io::Result<(Arc<Queue>, PathBuf)> {
        let stem = unique_stem();
        let path = folder.join(&stem).with_extension(self.format.extension());
        LineFile::create_private_folder(folder)?;
        let run = env::var("TELEMETRY_OUTER_RUN").unwrap_or_default();
        let run = Some(run.trim()).filter(|run| !run.is_empty());
        let store = self.format.create(&path, &columns.names(), run)?;
        let writer = Writer::new(store, path.clone());
        let capacity = Some(self.capacity);
        let queue = Arc::new(Queue::new(stem, columns, self.config_id, capacity));
        let shared = Arc::clone(&queue);
        let thread = thread::Builder::new().name("telemetry-rows".to_owned());
        thread.spawn(move || writer.run(&shared))?;
        Ok((queue, path))
    }
}

fn folder_of_environment() -> Option<PathBuf> {
    let value = env::var_os("TELEMETRY_DIR")?;
    let trimmed = value.to_str().map(|text| text.trim().into());
    Some(trimmed.unwrap_or_else(|| value.into()))
}

/// Containers that share a folder may also share a process id and a start time.
fn unique_stem() -> String {
    let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let random = RandomState::new().hash_one(());
    format!("{seconds}-{}-{random:016x}", process::id())
}

impl<C: ?Sized> fmt::Debug for Builder<C> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Builder").field(&self.settings).finish()
    }
}

/// Why a [`RequestLog`] could not start. The message names the cause and the fix.
#[derive(Debug)]
pub struct Error(Cause);

#[derive(Debug)]
enum Cause {
    Columns(Vec<String>),
    Folder(PathBuf, io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Cause::Columns(faults) => out.write_str(&faults.join("\n")),
            Cause::Folder(folder, cause) => write!(
                out,
                "cannot write request rows in {}: {cause}; name a folder that can be written, \
                 or name none and unset TELEMETRY_DIR",
                folder.display(),
            ),
        }
    }
}

impl std::error::Error for Error {}
