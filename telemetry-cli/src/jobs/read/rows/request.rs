//! What the answers need of one request, from its row or from a span that stands in for a row.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use telemetry_ops::requests::__contract::{Column, OUTCOMES};
use telemetry_ops::requests::Outcome;

use super::quantiles::Times;
use super::row::Row;
use crate::jobs::read::otlp::{Span, hash_id};

/// One request. The keys are those of a row.
#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Request {
    /// The id that the client sent.
    pub(crate) trace_id: String,
    /// The id of its trace, if that is known.
    pub(crate) otel_trace_id: Option<String>,
    /// In seconds since 1970.
    pub(crate) arrival_ts: f64,
    pub(crate) terminal_state: &'static str,
    pub(crate) prompt_tokens: u64,
    pub(crate) tokens_out: u64,
    pub(crate) total_s: f64,
    pub(crate) ttft_s: Option<f64>,
    tpot_s: Option<f64>,
    pub(crate) queue_wait_s: Option<f64>,
}

impl Request {
    /// The row has passed the rules, so what is required is there.
    pub(crate) fn of(row: &Row) -> Self {
        let number = |column| row[column].number().unwrap_or_default();
        let mut states = OUTCOMES.into_iter().map(Outcome::as_str);
        let state = states.find(|state| row[Column::TerminalState].text() == Some(state));
        Self {
            trace_id: row[Column::TraceId].text().unwrap_or_default().to_owned(),
            otel_trace_id: row.otel_trace_id().map(str::to_owned),
            arrival_ts: number(Column::ArrivalTs),
            terminal_state: state.unwrap_or_default(),
            prompt_tokens: number(Column::PromptTokens) as u64,
            tokens_out: number(Column::TokensOut) as u64,
            total_s: number(Column::TotalS),
            ttft_s: row[Column::TtftS].number(),
            tpot_s: row[Column::TpotS].number(),
            queue_wait_s: row[Column::QueueWaitS].number(),
        }
    }

    pub(crate) fn is_ok(&self) -> bool {
        self.terminal_state == Outcome::Ok.as_str()
    }

    /// Its TTFT, TPOT and total time. `None` unless it is `ok`.
    pub(crate) fn times(&self) -> Option<Times> {
        self.is_ok()
            .then_some([self.ttft_s, self.tpot_s, Some(self.total_s)])
    }

    /// Its arrival and its end, in nanoseconds.
    pub(crate) fn window(&self) -> (u64, u64) {
        let arrival = (self.arrival_ts * 1e9) as u64;
        (arrival, arrival.saturating_add((self.total_s * 1e9) as u64))
    }

    /// The [`hash_id`] of its trace. A client that traces may have sent that id as its own.
    pub(crate) fn trace(&self) -> u64 {
        let id = self.otel_trace_id.as_ref().unwrap_or(&self.trace_id);
        hash_id(Some(id.trim().to_ascii_lowercase()))
    }
}

/// The values of `gen_ai.operation.name` that call a model.
const INFERENCES: [&str; 4] = ["chat", "text_completion", "generate_content", "embeddings"];

/// Requests from the spans that have OpenTelemetry's `gen_ai` attributes.
#[derive(Default)]
pub(crate) struct StandIns {
    /// The requests whose spans have vLLM's latencies.
    timed: Vec<Request>,
    /// The other requests. If there are timed requests too, these are the same requests as a
    /// client saw them.
    counted: Vec<Request>,
    seen: HashSet<u64>,
}

impl StandIns {
    pub(crate) const NOTE: &str = "there are no request rows, so spans with `gen_ai` \
        attributes stand in for them; a request that has no span is not counted";

    pub(crate) fn add(&mut self, span: &Span) {
        let number = |name| {
            span.attribute(name)?
                .parse()
                .ok()
                .filter(|n: &f64| *n >= 0.0)
        };
        let prompt = number("gen_ai.usage.prompt_tokens").or(number("gen_ai.usage.input_tokens"));
        let out = number("gen_ai.usage.completion_tokens").or(number("gen_ai.usage.output_tokens"));
        let total = number("gen_ai.latency.e2e");
        let ttft = number("gen_ai.latency.time_to_first_token");
        let id = span.attribute("gen_ai.request.id");
        let is_timed = total.or(ttft).is_some();
        // A request that failed has no figures, and nor has a stream that reports no usage.
        let is_inference = match span.attribute("gen_ai.operation.name") {
            Some(operation) => INFERENCES.contains(&&*operation),
            None => {
                (id.is_some() || span.attribute("gen_ai.request.model").is_some())
                    && span.error().is_some()
            }
        };
        let is_request = is_timed || prompt.or(out).is_some() || is_inference;
        let Some((start, end)) = span.times.filter(|_| is_request) else {
            return;
        };
        if span.id.is_some_and(|id| !self.seen.insert(id)) {
            return;
        }
        // A time that is far longer than its span is in another unit than seconds.
        let length = (end - start) as f64 / 1e9;
        let total_s = total
            .filter(|total| *total <= 2.0 * length)
            .unwrap_or(length);
        let within = |time: Option<f64>| time.filter(|time| *time <= total_s);
        let (ttft_s, tokens_out) = (within(ttft), out.unwrap_or(0.0) as u64);
        let outcome = span.error().map_or(Outcome::Ok, |_| Outcome::Error);
        let request = Request {
            trace_id: id.or(span.trace.clone()).unwrap_or_default(),
            otel_trace_id: span.trace.clone(),
            arrival_ts: start as f64 / 1e9,
            terminal_state: outcome.as_str(),
            prompt_tokens: prompt.unwrap_or(0.0) as u64,
            tokens_out,
            total_s,
            ttft_s,
            tpot_s: ttft_s
                .filter(|_| tokens_out > 1)
                .map(|ttft| (total_s - ttft) / (tokens_out - 1) as f64),
            queue_wait_s: within(number("gen_ai.latency.time_in_queue")),
        };
        match is_timed {
            true => self.timed.push(request),
            false => self.counted.push(request),
        }
    }

    pub(crate) fn requests(mut self) -> Vec<Request> {
        let traces: HashSet<_> = self.timed.iter().map(Request::trace).collect();
        self.counted.retain(|request| {
            traces.is_empty() || !request.is_ok() && !traces.contains(&request.trace())
        });
        self.timed.append(&mut self.counted);
        self.timed
    }
}
