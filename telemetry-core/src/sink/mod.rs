//! Where reports go.

mod endpoint;
mod file;
mod headers;
mod http;
mod proxy;
mod resolver;
pub(crate) mod tools;

use std::{error, fmt};

pub(crate) use self::endpoint::Endpoint;
pub(crate) use self::http::HttpOptions;

/// A host's own destination for reports, in place of the declared endpoint.
///
/// It is called on the reporter's thread, and only while reporting is on. If it panics, that
/// report is lost and the host goes on.
///
/// ```
/// use std::sync::mpsc::Sender;
/// use telemetry_core::{Sink, SinkError};
///
/// struct Queue(Sender<String>);
///
/// impl Sink for Queue {
///     fn send(&mut self, report: &str) -> Result<(), SinkError> {
///         self.0.send(report.to_owned()).map_err(|_| SinkError::Permanent)
///     }
/// }
/// ```
pub trait Sink: Send + 'static {
    /// Delivers one report: a JSON object on one line.
    ///
    /// # Errors
    ///
    /// If the report was not delivered. Its events are then counted as dropped.
    fn send(&mut self, report: &str) -> Result<(), SinkError>;
}

/// Why a [`Sink`] did not deliver a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SinkError {
    /// Another try may work. A report is tried three times at most.
    Temporary,
    /// This report is not tried again.
    Permanent,
}

impl fmt::Display for SinkError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Temporary => "the report could not be delivered for now",
            Self::Permanent => "the report cannot be delivered",
        })
    }
}

impl error::Error for SinkError {}

impl Endpoint {
    /// Whether the user's proxy variables name a proxy for this endpoint that cannot be used.
    pub(crate) fn has_unusable_proxy(&self) -> bool {
        matches!(self, Self::Http(url) if proxy::for_url(url, |name| std::env::var_os(name)).is_err())
    }

    /// `None` if nothing may be sent there, as when the user's proxy cannot be used.
    pub(crate) fn open(self, options: HttpOptions) -> Option<Box<dyn Sink>> {
        match self {
            Self::File(path) => Some(Box::new(file::FileSink(path))),
            Self::Http(url) => Some(Box::new(http::HttpSink::new(url, options)?)),
        }
    }
}
