//! Exact quantiles of the three latencies.

use schemars::JsonSchema;
use serde::Serialize;

use crate::jobs::table::Table;
use crate::jobs::words::duration;

/// A request's TTFT, TPOT and total time, in seconds.
pub(crate) type Times = [Option<f64>; 3];

/// A distribution, in seconds. A quantile between two values is interpolated linearly.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Quantiles {
    /// How many values there are.
    count: usize,
    mean: f64,
    min: f64,
    pub(crate) p50: f64,
    p90: f64,
    p95: f64,
    p99: f64,
    max: f64,
}

/// The values must be sorted, and there must be at least one.
pub(crate) fn quantile(sorted: &[f64], percent: usize) -> f64 {
    // In hundredths, so that a rank that is whole stays whole.
    let rank = (sorted.len() - 1) * percent;
    let (below, above) = (sorted[rank / 100], sorted[rank.div_ceil(100)]);
    below + (above - below) * (rank % 100) as f64 / 100.0
}

impl Quantiles {
    pub(crate) fn of(mut values: Vec<f64>) -> Option<Self> {
        values.sort_unstable_by(f64::total_cmp);
        let (&min, &max) = values.first().zip(values.last())?;
        let at = |percent| quantile(&values, percent);
        Some(Self {
            count: values.len(),
            mean: values.iter().sum::<f64>() / values.len() as f64,
            min,
            p50: at(50),
            p90: at(90),
            p95: at(95),
            p99: at(99),
            max,
        })
    }

    /// A row of [`Latencies::table`].
    pub(crate) fn row(&self, name: &str) -> Vec<String> {
        let times = [self.mean, self.p50, self.p90, self.p99, self.max].map(duration);
        [&[name.to_owned(), self.count.to_string()][..], &times].concat()
    }
}

/// Each is null if no request has it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Latencies {
    /// Time to the first token.
    ttft_s: Option<Quantiles>,
    /// Time for each later token.
    tpot_s: Option<Quantiles>,
    /// Time to the end.
    pub(crate) total_s: Option<Quantiles>,
}

impl Latencies {
    pub(crate) fn table(&self, title: &str) -> Table {
        let all = [
            ("TTFT", &self.ttft_s),
            ("TPOT", &self.tpot_s),
            ("total", &self.total_s),
        ];
        let rows = all
            .into_iter()
            .filter_map(|(name, quantiles)| Some(quantiles.as_ref()?.row(name)));
        Table::new(&[title, "count", "mean", "p50", "p90", "p99", "max"], rows)
    }
}

/// The values that [`Latencies`] are made from.
#[derive(Default)]
pub(crate) struct LatencySamples([Vec<f64>; 3]);

impl LatencySamples {
    pub(crate) fn add(&mut self, times: Times) {
        for (values, time) in self.0.iter_mut().zip(times) {
            values.extend(time);
        }
    }

    pub(crate) fn latencies(self) -> Latencies {
        let [ttft_s, tpot_s, total_s] = self.0.map(Quantiles::of);
        Latencies {
            ttft_s,
            tpot_s,
            total_s,
        }
    }
}
