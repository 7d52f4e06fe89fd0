//! Tells whether a figure has changed by more than it wanders within the two runs.

use std::f64::consts::SQRT_2;

use crate::jobs::rows::quantile;

/// Neighbours in time resemble each other, so each run is cut into blocks, and the blocks compared.
const BLOCKS: (usize, usize) = (5, 16);
/// Student's t for a 99.5% interval, from 3 degrees of freedom to 10.
const T: [f64; 8] = [7.45, 5.60, 4.77, 4.32, 4.03, 3.83, 3.69, 3.58];

/// Seconds, and how much work took that long; in the order of time.
pub(super) type Samples = Vec<(f64, f64)>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Statistic {
    /// The seconds over the work.
    Mean,
    Percentile(usize),
}

impl Statistic {
    pub(super) fn of(self, samples: &[(f64, f64)]) -> f64 {
        let Self::Percentile(percent) = self else {
            return samples.iter().map(|timing| timing.0).sum::<f64>()
                / samples.iter().map(|timing| timing.1).sum::<f64>();
        };
        let mut values = Vec::from_iter(samples.iter().map(|timing| timing.0));
        values.sort_unstable_by(f64::total_cmp);
        quantile(&values, percent)
    }

    /// How many blocks this many samples give, if that is enough.
    fn blocks(self, samples: usize) -> Option<usize> {
        let each = match self {
            Self::Percentile(percent @ 51..) => 100 / (100 - percent),
            _ => 1,
        };
        let (fewest, most) = BLOCKS;
        (samples / each >= fewest).then(|| (samples / each.max(5)).clamp(fewest, most))
    }

    /// The logarithm of how many times longer `new` takes. A time of zero has no ratio.
    pub(super) fn log_ratio(self, old: &[(f64, f64)], new: &[(f64, f64)]) -> f64 {
        (self.of(new).max(1e-9) / self.of(old).max(1e-9)).ln()
    }

    /// The bounds of [`Self::log_ratio`]. Each block is held against the same part of the other
    /// run. The noise is taken from neighbouring blocks, so a slowdown that lasts is no noise.
    pub(super) fn interval(self, old: &[(f64, f64)], new: &[(f64, f64)]) -> Option<[f64; 2]> {
        let blocks = self.blocks(old.len().min(new.len()))?;
        let ratios = Vec::from_iter(
            (0..blocks).map(|at| self.log_ratio(block(old, at, blocks), block(new, at, blocks))),
        );
        let (mean, whole) = (
            ratios.iter().sum::<f64>() / blocks as f64,
            self.log_ratio(old, new),
        );
        let margin = margin(&ratios);
        Some([mean.min(whole) - margin, mean.max(whole) + margin])
    }

    /// Stalls that only `new` has would pass for noise in [`Self::interval`]. This is the log ratio
    /// without the worst block, which may be chance, and its margin by the noise of `old` alone.
    pub(super) fn against_own_noise(
        self,
        old: &[(f64, f64)],
        new: &[(f64, f64)],
    ) -> Option<(f64, f64)> {
        let blocks = self.blocks(old.len().min(new.len()))?;
        let ratio = |at: &usize| self.log_ratio(block(old, *at, blocks), block(new, *at, blocks));
        let worst = (0..blocks).max_by(|one, other| ratio(one).total_cmp(&ratio(other)))?;
        let [old_rest, new_rest] = [old, new].map(|samples| {
            let kept = (0..blocks).filter(|at| *at != worst);
            Vec::from_iter(kept.flat_map(|at| block(samples, at, blocks)).copied())
        });
        let levels = Vec::from_iter((0..blocks).map(|at| self.of(block(old, at, blocks)).ln()));
        Some((
            self.log_ratio(&old_rest, &new_rest),
            SQRT_2 * margin(&levels),
        ))
    }
}

fn block(samples: &[(f64, f64)], at: usize, blocks: usize) -> &[(f64, f64)] {
    &samples[samples.len() * at / blocks..samples.len() * (at + 1) / blocks]
}

/// Half the interval of the mean of these figures, of which each block has one.
fn margin(figures: &[f64]) -> f64 {
    let count = figures.len() as f64;
    let jumps = figures.windows(2).map(|pair| (pair[1] - pair[0]).powi(2));
    let error = (jumps.sum::<f64>() / (2.0 * (count - 1.0)) / count).sqrt();
    T[(2 * figures.len() - 1) / 3 - 3] * error
}

/// Whether the share that failed has risen by more than chance gives once in 400 times.
pub(super) fn fails_more((old, old_all): (f64, f64), (new, new_all): (f64, f64)) -> bool {
    let share = (old + new) / (old_all + new_all);
    let error = (share * (1.0 - share) * (1.0 / old_all + 1.0 / new_all)).sqrt();
    new / new_all - old / old_all > 2.81 * error
}
