//! Whether two shares differ by more than noise.

/// The chance that any interval of a comparison misses.
const RISK: f64 = 0.05;

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub(super) share: f64,
    /// The independent draws that it rests on.
    pub(super) draws: f64,
}

impl Estimate {
    /// As a share of a larger whole, of which its own is this part.
    pub(super) fn diluted(self, part: f64) -> Self {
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
pub(super) fn difference(before: Estimate, after: Estimate, intervals: usize) -> (f64, f64) {
    let end =
        |z: f64| after.share - before.share + after.reach(z).hypot(before.reach(-z)).copysign(z);
    let z = normal_quantile(RISK / 2.0 / intervals as f64);
    (end(-z), end(z))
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
