//! How a host says that it has ended.

/// How a host ended, for [`Reporter::finish`](crate::Reporter::finish).
///
/// A report can also say `panic` or `lost`.
///
/// ```
/// use telemetry_core::Outcome;
///
/// assert_eq!(Outcome::from(&"x".parse::<u32>()), Outcome::Error);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It did its work.
    Ok,
    /// It failed. Nothing of the error is read.
    Error,
    /// It was asked to stop, as by SIGTERM.
    Terminated,
    /// It cannot tell, as a library cannot. Dropping the reporter says the same.
    Unknown,
}

impl Outcome {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::Terminated => "terminated",
            Self::Unknown => "unknown",
        }
    }
}

impl<T, E> From<&Result<T, E>> for Outcome {
    fn from(result: &Result<T, E>) -> Self {
        if result.is_ok() {
            Self::Ok
        } else {
            Self::Error
        }
    }
}
