//! The trait for a host's own destination.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{error, fmt};

use super::transport::{Transport, Undelivered};

/// A host's own destination for reports, in place of the declared endpoint.
///
/// It is called on a thread of the reporter's, and only while reporting is on. If it panics, that
/// report is lost and the host goes on. That thread has signals blocked, which a thread or a
/// process that the sink starts inherits.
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
    /// If the report was not delivered.
    fn send(&mut self, report: &str) -> Result<(), SinkError>;
}

/// Why a [`Sink`] did not deliver a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SinkError {
    /// Another try may work. The report is kept for the next heartbeat or session.
    Temporary,
    /// This report is given up. The next report counts its events as dropped.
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

impl<S: Sink> Transport for S {
    fn takes_many(&self) -> bool {
        false
    }

    fn post(&mut self, report: &str, is_connected: &Arc<AtomicBool>) -> Result<(), Undelivered> {
        is_connected.store(true, Ordering::Relaxed);
        self.send(report).map_err(|error| match error {
            SinkError::Temporary => Undelivered::later(error.to_string()),
            SinkError::Permanent => Undelivered::invalid(error.to_string()),
        })
    }
}
