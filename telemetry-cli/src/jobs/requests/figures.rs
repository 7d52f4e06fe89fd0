//! Adds requests up into their outcomes, throughput and latencies.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use telemetry_ops::requests::__contract::OUTCOMES;
use telemetry_ops::requests::Outcome;

use crate::jobs::read::rows::quantiles::{Latencies, LatencySamples};
use crate::jobs::read::rows::request::Request;
use crate::jobs::table::{Section, Table};
use crate::jobs::words::{duration, figure, percent};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Summary {
    /// How many rows have each `terminal_state`.
    outcomes: BTreeMap<&'static str, u64>,
    /// Null if no time passed.
    throughput: Option<Throughput>,
    /// Of the requests that are `ok`.
    pub(crate) latency: Latencies,
}

/// Rates from the first arrival to the last end.
#[derive(Serialize, JsonSchema)]
struct Throughput {
    /// The length of that time.
    window_s: f64,
    /// Requests of any outcome.
    requests_per_s: f64,
    /// Requests that are `ok`.
    ok_per_s: f64,
    /// Prompt tokens of the requests that got a token.
    prompt_tokens_per_s: f64,
    /// Output tokens of all requests.
    tokens_out_per_s: f64,
}

impl Summary {
    /// How many requests did not end `ok`, and how many there are.
    pub(crate) fn failed_and_all(&self) -> (u64, u64) {
        let all = self.outcomes.values().sum();
        (all - self.outcomes[Outcome::Ok.as_str()], all)
    }

    pub(crate) fn section(&self) -> Section {
        let all = self.failed_and_all().1 as f64;
        let outcomes = OUTCOMES.into_iter().filter_map(|outcome| {
            let count = self.outcomes[outcome.as_str()];
            let share = percent(count as f64, all);
            (count > 0).then(|| [outcome.as_str().to_owned(), count.to_string(), share])
        });
        let rates = self.throughput.as_ref().map(|rates| {
            format!(
                "Each second, over {}: {} requests, {} of them ok, with {} prompt tokens and {} output tokens.",
                duration(rates.window_s),
                figure(rates.requests_per_s),
                figure(rates.ok_per_s),
                figure(rates.prompt_tokens_per_s),
                figure(rates.tokens_out_per_s),
            )
        });
        let tables = vec![
            Table::new(&["outcome", "requests", "share"], outcomes),
            self.latency.table("when ok"),
        ];
        Section::new("requests", "Requests", tables).with_note(rates.unwrap_or_default())
    }
}

#[derive(Default)]
pub(crate) struct SummaryBuilder {
    pub(super) outcomes: [u64; OUTCOMES.len()],
    samples: LatencySamples,
    prompt_tokens: f64,
    tokens_out: f64,
    /// The first arrival and the last end.
    window: Option<(f64, f64)>,
}

impl SummaryBuilder {
    pub(crate) fn add(&mut self, request: &Request) {
        for (count, outcome) in self.outcomes.iter_mut().zip(OUTCOMES) {
            *count += u64::from(outcome.as_str() == request.terminal_state);
        }
        if request.tokens_out > 0 {
            self.prompt_tokens += request.prompt_tokens as f64;
            self.tokens_out += request.tokens_out as f64;
        }
        let (arrival, end) = (request.arrival_ts, request.arrival_ts + request.total_s);
        let (first, last) = self.window.unwrap_or((arrival, end));
        self.window = Some((first.min(arrival), last.max(end)));
        self.samples.add(request.times().unwrap_or_default());
    }

    pub(crate) fn summary(self) -> Summary {
        let window_s = self.window.map_or(0.0, |(first, last)| last - first);
        Summary {
            outcomes: std::iter::zip(OUTCOMES.map(Outcome::as_str), self.outcomes).collect(),
            throughput: (window_s > 0.0).then(|| Throughput {
                window_s,
                requests_per_s: self.outcomes.iter().sum::<u64>() as f64 / window_s,
                ok_per_s: self.outcomes[Outcome::Ok as usize] as f64 / window_s,
                prompt_tokens_per_s: self.prompt_tokens / window_s,
                tokens_out_per_s: self.tokens_out / window_s,
            }),
            latency: self.samples.latencies(),
        }
    }
}
