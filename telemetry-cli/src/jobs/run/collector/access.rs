//! How the job's tasks reach its collector. Task 0 tells the others.

use serde::{Deserialize, Serialize};

use crate::jobs::run::token::Token;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CollectorAccess {
    /// `host:port` for OTLP/HTTP.
    pub(crate) http: String,
    pub(crate) grpc: String,
    pub(crate) run_id: String,
    /// The trace that every task starts in, with `one_trace`.
    pub(crate) traceparent: Option<String>,
    /// The job's token. It is never sent with the other fields, since a task needs it to ask for them.
    #[serde(skip)]
    pub(crate) token: Token,
}
