//! Why a report is refused.

use std::{error, fmt};

use crate::json::ParseError;
use crate::text;

/// Why a report is refused. It is made of our words and the manifest's, never the report's, so it
/// is safe to log and to send back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The fault's kind.
    pub reason: Reason,
    message: String,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reason {
    TooLarge,
    NotJson,
    Malformed,
    UnknownManifest,
    Undeclared,
}

impl Fault {
    #[cold]
    pub(super) fn new(reason: Reason, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { reason, message }
    }

    pub(super) fn undeclared(message: impl Into<String>) -> Self {
        Self::new(Reason::Undeclared, message)
    }

    /// The report is past the limit.
    pub fn too_large() -> Self {
        Self::new(
            Reason::TooLarge,
            "larger than 256 KiB, the limit for a report",
        )
    }
}

impl From<ParseError> for Fault {
    fn from(error: ParseError) -> Self {
        match error {
            ParseError::NotJson(message) => Self::new(Reason::NotJson, message),
            ParseError::Lossy(message) => Self::new(Reason::Malformed, message),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&text::line(&self.message))
    }
}

impl error::Error for Fault {}
