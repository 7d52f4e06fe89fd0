//! What a stretch of wall time was good for.

use super::{Context, Scope};

pub(super) const BUCKET_KEY: &str = "goodput.bucket";
pub(super) const POLLS_KEY: &str = "goodput.polls";

/// What a leaf span's time was good for. It is exported as the attribute `goodput.bucket`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bucket {
    /// The work that the job exists for.
    Productive,
    /// Work that the job needs, and that is not its purpose: loading, saving, moving data.
    Overhead,
    /// Waiting.
    Idle,
    /// Work whose result was thrown away.
    Wasted,
}

impl Bucket {
    /// Puts every leaf span that starts in the scope into this bucket. A [`Wait`](super::Wait)
    /// stays idle. For a future, see [`Context::with_bucket`].
    ///
    /// ```
    /// # use telemetry_ops::Bucket;
    /// # fn forward_pass() {}
    /// let _warm_up = Bucket::Overhead.enter();
    /// forward_pass();
    /// ```
    pub fn enter(self) -> Scope {
        Context::current().with_bucket(self).enter()
    }

    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Productive => "productive",
            Self::Overhead => "overhead",
            Self::Idle => "idle",
            Self::Wasted => "wasted",
        }
    }
}
