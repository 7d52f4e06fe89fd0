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
    /// The host did its work.
    Ok,
    /// The host failed. Nothing of the error is read.
    Error,
    /// The host was asked to stop, as by SIGTERM.
    Terminated,
    /// The caller cannot tell, as a library often cannot. Dropping the reporter says the same.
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
        match result {
            Ok(_) => Self::Ok,
            Err(_) => Self::Error,
        }
    }
}
