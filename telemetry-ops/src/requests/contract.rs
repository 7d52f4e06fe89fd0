//! The columns and limits of the request-trace contract, version 1, for its writer and its checker.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub const VERSION: i64 = 1;
/// The year 2000. An earlier arrival is taken for a reading of a monotonic clock.
pub const EARLIEST_ARRIVAL: f64 = 946_684_800.0;
/// One day. A longer duration is taken to be in the wrong unit.
pub const LONGEST_DURATION: f64 = 86_400.0;

/// How a request ended: a row's `terminal_state`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// It was answered in full.
    Ok,
    /// It was turned away for lack of capacity.
    Rejected429,
    /// It was turned away as invalid.
    Rejected400,
    /// Its deadline passed.
    Expired,
    /// It was evicted, and not resumed.
    Preempted,
    /// The engine failed.
    Error,
    /// The client left.
    Cancelled,
    /// The engine stopped first.
    Aborted,
}

pub const OUTCOMES: [Outcome; 8] = [
    Outcome::Ok,
    Outcome::Rejected429,
    Outcome::Rejected400,
    Outcome::Expired,
    Outcome::Preempted,
    Outcome::Error,
    Outcome::Cancelled,
    Outcome::Aborted,
];

impl Outcome {
    /// As a row spells it.
    ///
    /// ```
    /// # use telemetry_ops::requests::Outcome;
    /// assert_eq!(Outcome::Rejected429.as_str(), "rejected_429");
    /// ```
    #[must_use]
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Rejected429 => "rejected_429",
            Self::Rejected400 => "rejected_400",
            Self::Expired => "expired",
            Self::Preempted => "preempted",
            Self::Error => "error",
            Self::Cancelled => "cancelled",
            Self::Aborted => "aborted",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Integer,
    Number,
    /// A number of seconds, from 0 to [`LONGEST_DURATION`].
    Duration,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    /// The column is required, and its value may be null.
    Nullable,
    Optional,
}

pub struct Definition {
    pub name: &'static str,
    pub kind: ColumnType,
    pub presence: Presence,
    pub meaning: &'static str,
}

macro_rules! columns {
    ($($column:ident $name:literal $kind:ident $presence:ident $meaning:literal)*) => {
        /// A position in [`COLUMNS`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Column { $($column),* }

        pub const COLUMNS: [Definition; [$($name),*].len()] = [$(Definition {
            name: $name,
            kind: ColumnType::$kind,
            presence: Presence::$presence,
            meaning: $meaning,
        }),*];

        /// The position in [`COLUMNS`] of the column with this name.
        pub fn position(name: &str) -> Option<usize> {
            match name {
                $($name => Some(Column::$column as usize),)*
                _ => None,
            }
        }
    };
}

columns! {
    SchemaVersion "schema_version" Integer Required "The version of the contract."
    TraceId "trace_id" Text Required "The id that the client sent as `X-Trace-Id`. It may repeat."
    ArrivalTs "arrival_ts" Number Required "When the request came in, in seconds since 1970."
    TerminalState "terminal_state" Text Required "How the request ended."
    PromptTokens "prompt_tokens" Integer Required "The length of the prompt."
    TokensOut "tokens_out" Integer Required "The length of the output, without an end marker."
    TotalS "total_s" Duration Required "From the arrival to the end."
    TtftS "ttft_s" Duration Nullable "From the arrival to the first token, if there was one."
    TpotS "tpot_s" Duration Nullable "The mean time for each token after the first."
    SessionId "session_id" Text Optional "The conversation that the request is part of."
    ConfigId "config_id" Text Optional "Which config the engine ran with."
    PrefillMode "prefill_mode" Text Optional "The engine's name for the way it read the prompt."
    TurnIndex "turn_index" Integer Optional "The request's place in its conversation."
    QueueWaitS "queue_wait_s" Duration Optional "The wait before the prefill."
    PrefillS "prefill_s" Duration Optional "The time in the prefill."
    DecodeS "decode_s" Duration Optional "The time in decoding."
    ReplicaAgeS "replica_age_s" Number Optional "How long the engine had been serving."
    PendingDepth "pending_depth" Integer Optional "Requests that were waiting at the arrival."
    ActiveSize "active_size" Integer Optional "Requests that were running at the arrival."
    MaxBatchSize "max_batch_size" Integer Optional "The limit on a batch at the arrival."
    ConcurrentSessions "concurrent_sessions" Integer Optional "Open conversations at the arrival."
    KvFreeBlocks "kv_free_blocks" Integer Optional "Unused blocks of the KV cache at the arrival."
    KvFreeFrac "kv_free_frac" Number Optional "Their share of all blocks, from 0 to 1."
    CacheHitTokens "cache_hit_tokens" Integer Optional "How much of the prompt was found in a cache."
    DecodeSteps "decode_steps" Integer Optional "The decode steps that the request was in."
    DecodeBatchWidthMax "decode_batch_width_max" Integer Optional "The largest batch of those steps."
    DecodeBatchWidthMean "decode_batch_width_mean" Number Optional "The mean batch of those steps."
    Preempted "preempted" Integer Optional "How often the request was evicted."
}

impl Column {
    pub fn name(self) -> &'static str {
        COLUMNS[self as usize].name
    }
}

/// The column that a traced log adds.
pub const OTEL_TRACE_ID: &str = "otel_trace_id";

/// The keys of a file's meta. Each is required, and an integer.
pub const META_KEYS: [&str; 4] = ["schema_version", "rows_written", "rows_dropped", "closed"];

/// Our addition to a meta, as text: the id of the `telemetry run` that the engine ran under.
pub const RUN_KEY: &str = "run_id";

/// Where the meta of a JSON Lines file is.
pub fn meta_path(rows: &Path) -> PathBuf {
    let mut name = OsString::from(rows.file_stem().unwrap_or_default());
    name.push(".meta.json");
    rows.with_file_name(name)
}
