//! The span and the metrics that follow from a request's row.

use std::time::{Duration, SystemTime};

use telemetry_core::Telemetry;

use super::__contract::Outcome;
use super::latency::Latencies;
use crate::otel::{Catalog, Context, Group, Histogram, NoAttributes, Span, Started};

/// The span and the metrics of a [traced](super::Builder::traced) log. Your catalog must include
/// it: `.including(&[&requests::SIGNALS])`.
pub static SIGNALS: Catalog =
    Catalog::new("requests")
        .spans(&[&REQUEST])
        .metrics(&[&DURATION, &FIRST_TOKEN, &EACH_TOKEN]);

/// The group of a [traced](super::Builder::traced) log's span, for your own spans and presets.
pub static GROUP: Group = Group::new("requests", "Each request.");

static REQUEST: Span<NoAttributes, SpanEnd> = Span::umbrella(
    "request",
    &GROUP,
    "One request, from its arrival to its end.",
);

const SECONDS: &[f64] = &[
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 25.0, 60.0, 120.0,
];
static DURATION: Histogram<OutcomeLabel> = Histogram::new(
    "gen_ai.server.request.duration",
    "s",
    SECONDS,
    "From a request's arrival to its end.",
);
static FIRST_TOKEN: Histogram<OutcomeLabel> = Histogram::new(
    "gen_ai.server.time_to_first_token",
    "s",
    SECONDS,
    "From a request's arrival to its first token.",
);
static EACH_TOKEN: Histogram<OutcomeLabel> = Histogram::new(
    "gen_ai.server.time_per_output_token",
    "s",
    SECONDS,
    "A request's mean time for each token after the first.",
);

#[derive(Clone, Copy, Telemetry)]
struct OutcomeLabel {
    /// How the request ended, as in its row.
    #[telemetry(allow = ["ok", "rejected_429", "rejected_400", "expired", "preempted", "error", "cancelled", "aborted"])]
    outcome: &'static str,
}

#[derive(Telemetry)]
struct SpanEnd {
    #[telemetry(flatten)]
    ending: OutcomeLabel,
    /// The length of the prompt.
    #[telemetry]
    prompt_tokens: usize,
    /// The length of the output.
    #[telemetry]
    tokens_out: usize,
    /// From the arrival to the first token.
    #[telemetry]
    ttft: Option<Duration>,
}

/// The span of a request that has not ended.
pub(super) struct Trace(Started<SpanEnd>);

impl Trace {
    pub(super) fn begin(parent: Context, arrival: SystemTime) -> Self {
        let _parent = parent.enter();
        Self(REQUEST.start_at(arrival))
    }

    pub(super) fn context(&self) -> Context {
        self.0.context()
    }

    /// `None` if the span is off or not sampled, as there is then no trace to look up.
    pub(super) fn id(&self) -> Option<String> {
        self.0.recorded_trace_id()
    }

    pub(super) fn end(
        self,
        outcome: Outcome,
        [prompt_tokens, tokens_out]: [usize; 2],
        times: Latencies,
    ) {
        use Outcome::{Aborted, Error, Expired, Preempted};
        let Self(mut span) = self;
        if matches!(outcome, Error | Expired | Preempted | Aborted) {
            span.fail();
        }
        let outcome = outcome.as_str();
        let ending = OutcomeLabel { outcome };
        DURATION.record_with(times.total, || ending);
        FIRST_TOKEN.record_with(times.ttft, || ending);
        EACH_TOKEN.record_with(times.tpot, || ending);
        let ttft = times.ttft.map(Duration::from_secs_f64);
        span.end_with(|| SpanEnd {
            ending,
            prompt_tokens,
            tokens_out,
            ttft,
        });
    }
}
