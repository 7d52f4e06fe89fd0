//! Pairs the client's rows with the engine's, by trace id.

use std::collections::BTreeMap;
use std::iter::repeat_n;

use schemars::JsonSchema;
use serde::Serialize;

use super::client;
use crate::jobs::read::rows::quantiles::{Latencies, LatencySamples, Quantiles, Times};
use crate::jobs::read::rows::row::Value;
use crate::jobs::table::{Section, Table};
use crate::jobs::words;

/// What the contract's own client puts before a row's `id` to make its trace id.
const USUAL_PREFIX: &str = "bg-";

/// The client's rows beside the engine's.
#[derive(Serialize, JsonSchema)]
pub(super) struct Joined {
    /// Rows in the client's file.
    rows: usize,
    /// Those that have a partner.
    matched: usize,
    /// Trace ids that either side has more than once. Their rows are paired from the last back.
    repeated_ids: usize,
    /// The client's time minus the engine's, over the pairs that both sides call `ok`.
    gap: Latencies,
    /// The part of that gap in which the client had not yet sent the request, if it says.
    lag_s: Option<Quantiles>,
    /// The trace id of each client row without a partner.
    client_only: Vec<String>,
    /// The trace id of each engine row without a partner.
    engine_only: Vec<String>,
}

/// The rows of one trace id.
#[derive(Default)]
struct Group {
    /// Each row's arrival, and its times if it is `ok`.
    engine: Vec<(f64, Option<Times>)>,
    /// Positions in the client's file.
    client: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Pairing(BTreeMap<String, Group>);

impl Pairing {
    pub(super) fn add(&mut self, trace_id: &str, arrival: f64, times: Option<Times>) {
        let rows = &mut self.0.entry(trace_id.to_owned()).or_default().engine;
        // Most ids come once, and a first push would make room for four.
        rows.reserve_exact(usize::from(rows.is_empty()));
        rows.push((arrival, times));
    }

    pub(super) fn with(
        mut self,
        client: &[client::Row],
        prefix: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Joined {
        let prefix = prefix.unwrap_or_else(|| self.prefix_of(client));
        for (position, row) in client.iter().enumerate() {
            let prefixed = || Some(format!("{prefix}{}", row.id.as_ref()?.text()));
            let own = row.trace_id.as_ref().map(client::Id::text);
            let trace_id = own.or_else(prefixed).unwrap_or_default();
            self.0.entry(trace_id).or_default().client.push(position);
        }
        let (mut gaps, mut lags, mut disputed) = (LatencySamples::default(), Vec::new(), 0);
        let (mut client_only, mut engine_only, mut repeated_ids) = (Vec::new(), Vec::new(), 0);
        for (trace_id, mut group) in self.0 {
            let (engines, clients) = (group.engine.len(), group.client.len());
            repeated_ids += usize::from(engines.max(clients) > 1);
            group.engine.sort_by(|one, other| one.0.total_cmp(&other.0));
            // From the last back: a client that retries often keeps only its last attempt.
            for (engine, &position) in group.engine.iter().rev().zip(group.client.iter().rev()) {
                let outside = client[position].times();
                disputed += usize::from(engine.1.is_some() && outside.is_none());
                if let Some((inside, outside)) = engine.1.zip(outside) {
                    gaps.add([0, 1, 2].map(|time| Some(outside[time]? - inside[time]?)));
                    lags.extend(client[position].lag_s);
                }
            }
            client_only.extend(repeat_n(&trace_id, clients.saturating_sub(engines)).cloned());
            engine_only.extend(repeat_n(&trace_id, engines.saturating_sub(clients)).cloned());
        }
        if disputed > 0 {
            notes.push(format!(
                "pairs left out of the gap only because the client's `status` is not `ok`: {disputed}"
            ));
        }
        Joined {
            rows: client.len(),
            matched: client.len() - client_only.len(),
            repeated_ids,
            gap: gaps.latencies(),
            lag_s: Quantiles::of(lags),
            client_only,
            engine_only,
        }
    }

    /// The usual prefix if the engine has seen any of the client's ids with it, else none.
    fn prefix_of(&self, client: &[client::Row]) -> &'static str {
        let mut ids = client.iter().filter_map(|row| row.id.as_ref());
        match ids.any(|id| self.0.contains_key(&format!("{USUAL_PREFIX}{}", id.text()))) {
            true => USUAL_PREFIX,
            false => "",
        }
    }
}

impl Joined {
    pub(super) fn section(&self) -> Section {
        let counts = [
            ("matched", self.matched, &[][..]),
            ("client only", self.client_only.len(), &self.client_only),
            ("engine only", self.engine_only.len(), &self.engine_only),
            ("repeated ids", self.repeated_ids, &[]),
        ];
        let counts = counts.map(|(name, count, ids)| {
            let ids = words::list(ids.iter().map(|id| Value::Text(id.clone()).to_string()));
            [name.to_owned(), count.to_string(), ids.unwrap_or_default()]
        });
        let mut gaps = self.gap.table("client minus engine");
        gaps.rows
            .extend(self.lag_s.iter().map(|lag| lag.row("client's lag")));
        let note = match self.matched {
            0 => "No trace id is on both sides. Does the client's `id` need --trace-prefix?",
            _ => "",
        };
        Section::new("client", "Client rows", vec![Table::new(&[], counts), gaps]).with_note(note)
    }
}
