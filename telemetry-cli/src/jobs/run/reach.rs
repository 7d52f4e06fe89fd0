//! How the job's tasks reach its collector. Task 0 tells the others.

use serde::{Deserialize, Serialize};

use super::token::Token;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reach {
    /// `host:port` for OTLP/HTTP.
    pub(super) http: String,
    pub(super) grpc: String,
    pub(super) run_id: String,
    /// The trace that every task starts in, with `one_trace`.
    pub(super) traceparent: Option<String>,
    /// What the job has to show. A task that is told the rest has shown it already.
    #[serde(skip)]
    pub(super) token: Token,
}
