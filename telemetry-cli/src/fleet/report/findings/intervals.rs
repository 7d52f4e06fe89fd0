//! Whether two shares differ by more than noise.

/// The chance that any interval of a comparison misses.
pub(crate) const RISK: f64 = 0.05;

#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub(crate) share: f64,
    /// The independent draws that it rests on.
    pub(crate) draws: f64,
}

impl Estimate {
    /// The same count as a share of a larger whole, of which this estimate's base is the given part.
    pub(crate) fn diluted(self, part: f64) -> Self {
        Self {
            share: self.share * part,
            draws: self.draws / part,
        }
    }

    /// How far Wilson's interval reaches, below the share for a negative `z`.
    fn reach(self, z: f64) -> f64 {
        let (share, pull) = (self.share.min(1.0), z * z / self.draws);
        let spread = z * ((share * (1.0 - share) + pull / 4.0) / self.draws).sqrt();
        (share + pull / 2.0 + spread) / (1.0 + pull) - share
    }
}

/// Newcombe's interval of `after` less `before`. Of hundreds of intervals at 95% each, a dozen would
/// miss, so all those of a comparison share the risk.
pub(crate) fn difference(before: Estimate, after: Estimate, intervals: usize) -> (f64, f64) {
    let end =
        |z: f64| after.share - before.share + after.reach(z).hypot(before.reach(-z)).copysign(z);
    let z = normal_quantile(RISK / 2.0 / intervals as f64);
    (end(-z), end(z))
}

/// The logarithm of the chance of at least `hits` in so many draws.
pub(crate) fn log_binomial_tail(hits: u64, draws: u64, chance: f64) -> f64 {
    // Up to the mean it is over a half, which no test could find small.
    if hits as f64 <= draws as f64 * chance {
        return 0.0;
    }
    let ways = |before: u64| (draws - before) as f64 / (before + 1) as f64;
    let exactly = (0..hits).map(|before| ways(before).ln()).sum::<f64>()
        + hits as f64 * chance.ln()
        + (draws - hits) as f64 * (1.0 - chance).ln();
    let further = (hits..draws).scan(1.0, |term, before| {
        *term *= ways(before) * chance / (1.0 - chance);
        Some(*term)
    });
    exactly + further.sum::<f64>().ln_1p()
}

/// What a standard normal variable exceeds with this chance, within 0.003 (Hastings's formula).
fn normal_quantile(chance: f64) -> f64 {
    let t = (-2.0 * chance.ln()).sqrt();
    t - (2.30753 + 0.27061 * t) / (1.0 + 0.99229 * t + 0.04481 * t * t)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binomial_tail_is_exact() {
        // 56 of the 1,024 ways to toss ten coins have eight heads or more.
        for (hits, draws, chance, tail) in
            [(8, 10, 0.5, 56.0 / 1024.0), (12, 12, 0.4, 0.4_f64.powi(12))]
        {
            assert!((log_binomial_tail(hits, draws, chance) - f64::ln(tail)).abs() < 1e-9);
        }
    }

    #[test]
    fn an_interval_holds_the_truth_as_often_as_it_says() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut draw = |chance: f64, draws: u32| Estimate {
            share: (0..draws).filter(|_| rng.f64() < chance).count() as f64 / f64::from(draws),
            draws: draws.into(),
        };
        assert!((normal_quantile(0.025) - 1.96).abs() < 0.003);
        assert!((normal_quantile(1e-4) - 3.719).abs() < 0.003);
        let misses = (0..2000).filter(|_| {
            let (low, high) = difference(draw(0.3, 200), draw(0.1, 80), 1);
            !(low..high).contains(&-0.2)
        });
        assert!((70..130).contains(&misses.count()));
    }
}
