//! A request's latencies, which its row and its metrics share.

use std::time::Instant;

use super::__contract::Outcome;
use super::row::Value;

/// The output tokens so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Output {
    pub(super) tokens: usize,
    pub(super) first: Option<Instant>,
    pub(super) last: Option<Instant>,
}

/// A request's times, in seconds.
#[derive(Clone, Copy)]
pub(super) struct Latencies {
    pub(super) total: f64,
    /// The time to the first token.
    pub(super) ttft: Option<f64>,
    /// The time for each later token.
    pub(super) tpot: Option<f64>,
}

pub(super) fn seconds(from: Instant, to: Instant) -> f64 {
    to.saturating_duration_since(from).as_secs_f64()
}

impl Output {
    pub(super) fn latencies(self, arrival: Instant, outcome: Outcome, end: Instant) -> Latencies {
        // What the engine does after an answer's last token is no part of its latency.
        let end = self.last.filter(|_| outcome == Outcome::Ok).unwrap_or(end);
        let total = seconds(arrival, end);
        let ttft = self.first.map(|time| seconds(arrival, time).min(total));
        let tpot = match Value::count(self.tokens) {
            tokens @ 2.. => ttft.map(|ttft| (total - ttft) / (tokens - 1) as f64),
            _ => None,
        };
        Latencies { total, ttft, tpot }
    }
}
