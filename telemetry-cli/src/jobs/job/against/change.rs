//! Tells whether a figure has changed by more than it wanders within the two runs.

use std::f64::consts::SQRT_2;

use crate::jobs::read::rows::quantile;

/// Neighbours in time resemble each other, so each run is cut into blocks, and the blocks compared.
const MIN_BLOCKS: usize = 5;
const MAX_BLOCKS: usize = 16;
/// Student's t for a 99.5% interval, from 3 degrees of freedom to 10.
const STUDENT_T: [f64; 8] = [7.45, 5.60, 4.77, 4.32, 4.03, 3.83, 3.69, 3.58];

/// How long an amount of work took. A list of timings is in the order of time.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    pub(super) seconds: f64,
    pub(super) work: f64,
}

impl Timing {
    pub(super) fn of_one(seconds: f64) -> Self {
        Self { seconds, work: 1.0 }
    }
}

/// How many requests, spans or counted events failed.
#[derive(Clone, Copy)]
pub(super) struct Failures {
    pub(super) failed: f64,
    /// `None` for a counter of errors, which does not say how many events there were in all.
    pub(super) total: Option<f64>,
}

impl Failures {
    /// Whether the share that failed has risen by more than the tolerance, and by more than chance
    /// gives once in 400 times.
    pub(super) fn is_worse_than(self, base: Self, tolerance: f64) -> bool {
        // With the same huge total for both runs, the test compares the two counts.
        let [base_total, total] = [base, self].map(|run| run.total.unwrap_or(1e15));
        let (base_share, share) = (base.failed / base_total, self.failed / total);
        let pooled = (base.failed + self.failed) / (base_total + total);
        let error = (pooled * (1.0 - pooled) * (1.0 / base_total + 1.0 / total)).sqrt();
        share > base_share * (1.0 + tolerance) && share - base_share > 2.81 * error
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Statistic {
    /// The seconds over the work.
    Mean,
    Percentile(usize),
}

impl Statistic {
    pub(super) fn of(self, samples: &[Timing]) -> f64 {
        let seconds = samples.iter().map(|timing| timing.seconds);
        let Self::Percentile(percent) = self else {
            return seconds.sum::<f64>() / samples.iter().map(|timing| timing.work).sum::<f64>();
        };
        let mut values = Vec::from_iter(seconds);
        values.sort_unstable_by(f64::total_cmp);
        quantile(&values, percent)
    }

    /// How many blocks this many samples give, if that is enough.
    fn blocks(self, samples: usize) -> Option<usize> {
        let each = match self {
            Self::Percentile(percent @ 51..) => 100 / (100 - percent),
            _ => 1,
        };
        (samples / each >= MIN_BLOCKS)
            .then(|| (samples / each.max(5)).clamp(MIN_BLOCKS, MAX_BLOCKS))
    }

    /// The logarithm of how many times longer `new` takes. A time of zero has no ratio.
    pub(super) fn log_ratio(self, old: &[Timing], new: &[Timing]) -> f64 {
        (self.of(new).max(1e-9) / self.of(old).max(1e-9)).ln()
    }

    /// The bounds of [`Self::log_ratio`]. Each block is held against the same part of the other
    /// run. The noise is taken from neighbouring blocks, so a slowdown that lasts is no noise.
    pub(super) fn interval(self, old: &[Timing], new: &[Timing]) -> Option<[f64; 2]> {
        let blocks = self.blocks(old.len().min(new.len()))?;
        let ratios = Vec::from_iter(
            (0..blocks).map(|at| self.log_ratio(block(old, at, blocks), block(new, at, blocks))),
        );
        let mean = ratios.iter().sum::<f64>() / blocks as f64;
        let whole = self.log_ratio(old, new);
        let margin = margin(&ratios);
        Some([mean.min(whole) - margin, mean.max(whole) + margin])
    }

    /// Stalls that only `new` has would pass for noise in [`Self::interval`]. This is the log ratio
    /// without the worst block, which may be chance, and its margin by the noise of `old` alone.
    pub(super) fn against_own_noise(self, old: &[Timing], new: &[Timing]) -> Option<(f64, f64)> {
        let blocks = self.blocks(old.len().min(new.len()))?;
        let ratio = |at: &usize| self.log_ratio(block(old, *at, blocks), block(new, *at, blocks));
        let worst = (0..blocks).max_by(|one, other| ratio(one).total_cmp(&ratio(other)))?;
        let [old_rest, new_rest] = [old, new].map(|samples| {
            let kept = (0..blocks).filter(|at| *at != worst);
            Vec::from_iter(kept.flat_map(|at| block(samples, at, blocks)).copied())
        });
        let levels = Vec::from_iter((0..blocks).map(|at| self.of(block(old, at, blocks)).ln()));
        let ratio = self.log_ratio(&old_rest, &new_rest);
        Some((ratio, SQRT_2 * margin(&levels)))
    }
}

fn block(samples: &[Timing], at: usize, blocks: usize) -> &[Timing] {
    &samples[samples.len() * at / blocks..samples.len() * (at + 1) / blocks]
}

/// Half the width of the interval around the mean, given one figure for each block.
fn margin(figures: &[f64]) -> f64 {
    let count = figures.len() as f64;
    let jumps = figures.windows(2).map(|pair| (pair[1] - pair[0]).powi(2));
    let error = (jumps.sum::<f64>() / (2.0 * (count - 1.0)) / count).sqrt();
    STUDENT_T[(2 * figures.len() - 1) / 3 - 3] * error
}
