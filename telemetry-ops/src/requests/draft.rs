//! What is known of a request, and the row that follows from it.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use super::__contract::{Column, EARLIEST_ARRIVAL, LONGEST_DURATION, Outcome, VERSION};
use super::latency::{Latencies, Output, seconds};
use super::row::{Row, Value};
#[cfg(feature = "otel")]
use super::traced::Trace;

/// The most bytes of a trace id that a row keeps.
pub const MAX_TRACE_ID_BYTES: usize = 256;

/// Only instants and counts are kept. Every figure that must agree with another is derived from
/// them in [`Self::into_row`], so no order of calls can make two disagree.
pub(super) struct Draft {
    /// The columns that depend on no other.
    pub(super) row: Row,
    arrival: Instant,
    arrival_wall: Option<SystemTime>,
    prefill_start: Option<Instant>,
    output: Output,
    pub(super) prompt_tokens: usize,
    pub(super) cache_hit_tokens: Option<usize>,
    decode_steps: usize,
    width_max: usize,
    width_sum: f64,
    #[cfg(feature = "otel")]
    trace: Option<Trace>,
}

impl Draft {
    /// `now` and `wall` are one moment on two clocks. The wall clock is not read again, so it may
    /// step while the request runs.
    pub(super) fn new(trace_id: &str, arrival: Instant, now: Instant, wall: SystemTime) -> Self {
        let mut row = Row::default();
        row.set(Column::TraceId, cut(trace_id));
        Self {
            row,
            arrival: arrival.min(now),
            arrival_wall: wall.checked_sub(now.saturating_duration_since(arrival)),
            prefill_start: None,
            output: Output::default(),
            prompt_tokens: 0,
            cache_hit_tokens: None,
            decode_steps: 0,
            width_max: 0,
            width_sum: 0.0,
            #[cfg(feature = "otel")]
            trace: None,
        }
    }

    /// A prefill that follows a token, after a preemption, is part of the decoding.
    pub(super) fn prefill_started(&mut self, now: Instant) {
        if self.output.first.is_none() {
            self.prefill_start.get_or_insert(now);
        }
    }

    pub(super) fn tokens(&mut self, count: usize, now: Instant) {
        if count > 0 {
            self.output.first.get_or_insert(now);
            self.output.last = Some(now);
            self.output.tokens = self.output.tokens.saturating_add(count);
        }
    }

    pub(super) fn decode_step(&mut self, batch_width: usize) {
        self.decode_steps = self.decode_steps.saturating_add(1);
        self.width_max = self.width_max.max(batch_width);
        self.width_sum += batch_width as f64;
    }

    /// Opens the request's span, and returns the context of its children.
    #[cfg(feature = "otel")]
    pub(super) fn trace(&mut self, parent: crate::Context) -> crate::Context {
        let arrival = self.arrival_wall.unwrap_or(UNIX_EPOCH);
        let trace = self.trace.insert(Trace::begin(parent, arrival));
        self.row.otel_trace_id = Some(trace.id().as_deref().into());
        trace.context()
    }

    /// A function that ends the span and feeds the metrics. The function calls the host's exporters
    /// and subscribers, so it must be called with no lock held.
    pub(super) fn take_trace(&mut self) -> Option<impl FnOnce(Outcome, Instant) + use<>> {
        #[cfg(feature = "otel")]
        {
            let (trace, arrival, output) = (self.trace.take()?, self.arrival, self.output);
            let tokens = [self.prompt_tokens, output.tokens];
            Some(move |outcome, end| {
                trace.end(outcome, tokens, output.latencies(arrival, outcome, end))
            })
        }
        #[cfg(not(feature = "otel"))]
        None::<fn(Outcome, Instant)>
    }

    /// `None` if the true row would break the contract: the wall clock is not set, or the request took over a day.
    pub(super) fn into_row(self, outcome: Outcome, end: Instant, started: Instant) -> Option<Row> {
        let since_epoch = self.arrival_wall?.duration_since(UNIX_EPOCH).ok()?;
        let arrival_ts = since_epoch.as_secs_f64();
        let Latencies { total, ttft, tpot } = self.output.latencies(self.arrival, outcome, end);
        if arrival_ts < EARLIEST_ARRIVAL || total > LONGEST_DURATION {
            return None;
        }
        let wait = self.prefill_start.map(|time| seconds(self.arrival, time));
        let wait = wait.map(|wait| wait.min(ttft.unwrap_or(total)));
        let prefill = ttft.zip(wait).map(|(ttft, wait)| ttft - wait);
        let decode = ttft.map(|ttft| total - ttft);
        let hits = self
            .cache_hit_tokens
            .filter(|hits| *hits <= self.prompt_tokens);
        let age = self.arrival.saturating_duration_since(started);

        let mut row = self.row;
        row.set(Column::SchemaVersion, Value::Integer(VERSION));
        row.set(Column::ArrivalTs, arrival_ts);
        row.set(Column::TerminalState, outcome.as_str());
        row.set(Column::PromptTokens, self.prompt_tokens);
        row.set(Column::TokensOut, self.output.tokens);
        row.set(Column::TotalS, total);
        row.set(Column::TtftS, ttft);
        row.set(Column::TpotS, tpot);
        row.set(Column::QueueWaitS, wait);
        row.set(Column::PrefillS, prefill);
        row.set(Column::DecodeS, decode);
        row.set(Column::ReplicaAgeS, age.as_secs_f64());
        row.set(Column::CacheHitTokens, hits);
        if self.decode_steps > 0 {
            row.set(Column::DecodeSteps, self.decode_steps);
            row.set(Column::DecodeBatchWidthMax, self.width_max);
            let mean = self.width_sum / self.decode_steps as f64;
            row.set(Column::DecodeBatchWidthMean, mean);
        }
        Some(row)
    }
}

/// The start of a text, in whole characters.
pub(super) fn cut(text: &str) -> &str {
    let end = (0..=MAX_TRACE_ID_BYTES).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const WALL: Duration = Duration::from_secs(1_700_000_000);

    /// Arrives at 0 s and is begun at 1 s; prefills from 2 s; has tokens at 5 s, 6 s and 9 s.
    fn row(outcome: Outcome, end_s: u64, wall: Duration) -> Option<Row> {
        let origin = Instant::now();
        let at = |seconds| origin + Duration::from_secs(seconds);
        let mut draft = Draft::new("t", at(0), at(1), UNIX_EPOCH + wall);
        draft.tokens(0, at(1));
        draft.prefill_started(at(2));
        draft.prefill_started(at(3));
        draft.tokens(1, at(5));
        draft.tokens(1, at(6));
        draft.prefill_started(at(7));
        draft.tokens(3, at(9));
        draft.into_row(outcome, at(end_s), origin)
    }

    fn times(row: Option<Row>) -> [Value; 7] {
        use Column::*;
        let row = row.unwrap();
        [
            ArrivalTs, QueueWaitS, PrefillS, TtftS, DecodeS, TotalS, TpotS,
        ]
        .map(|column| row.get(column).clone())
    }

    #[test]
    fn an_answer_ends_with_its_last_token() {
        let wanted = [1_699_999_999.0, 2.0, 3.0, 5.0, 4.0, 9.0, 1.0];
        assert_eq!(times(row(Outcome::Ok, 13, WALL)), wanted.map(Value::Number));
    }

    #[test]
    fn any_other_request_ends_when_it_is_finished() {
        let wanted = [1_699_999_999.0, 2.0, 3.0, 5.0, 8.0, 13.0, 2.0];
        assert_eq!(
            times(row(Outcome::Cancelled, 13, WALL)),
            wanted.map(Value::Number)
        );
    }

    #[test]
    fn a_row_that_the_contract_cannot_hold_is_not_made_up() {
        assert!(row(Outcome::Expired, 86_400, WALL).is_some());
        assert!(row(Outcome::Expired, 86_401, WALL).is_none());
        for unset_clock in [0, 3600] {
            assert!(row(Outcome::Ok, 13, Duration::from_secs(unset_clock)).is_none());
        }
    }
}
