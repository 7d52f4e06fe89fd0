//! Quantiles, by nearest rank.

use crate::fleet::report::answer::Quantile;

/// There is no minimum or maximum, as one session decides those.
pub(crate) const PERCENTS: [u8; 5] = [5, 25, 50, 75, 95];

/// A tally measures things such as latency, where the high end matters.
pub(crate) const TALLY_PERCENTS: [u8; 5] = [50, 75, 90, 95, 99];

/// Each number comes with how many units or occurrences it stands for.
pub(crate) fn of(
    mut samples: Vec<(f64, u64)>,
    percents: [u8; 5],
    digits: Option<usize>,
) -> Vec<Quantile> {
    samples.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    // Turns the weights into running totals.
    let mut total = 0_u64;
    for (_, weight) in &mut samples {
        total = total.saturating_add(*weight);
        *weight = total;
    }
    let quantile = |percent: u8| {
        let rank = (u128::from(total) * u128::from(percent)).div_ceil(100);
        let at = samples.partition_point(|(_, weight)| u128::from(*weight) < rank);
        let (exact, _) = *samples.get(at)?;
        let value = digits.map_or(exact, |digits| round(exact, digits));
        Some(Quantile { percent, value })
    };
    percents.into_iter().filter_map(quantile).collect()
}

/// To so many significant digits.
fn round(number: f64, digits: usize) -> f64 {
    let rounded = format!("{number:.*e}", digits - 1).parse().ok();
    rounded
        .filter(|rounded: &f64| rounded.is_finite())
        .unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(samples: Vec<(f64, u64)>, digits: Option<usize>) -> Vec<f64> {
        Vec::from_iter(of(samples, PERCENTS, digits).iter().map(|at| at.value))
    }

    #[test]
    fn a_quantile_is_the_nearest_rank() {
        let samples = Vec::from_iter((1..=10).map(|number| (number.into(), 1)));
        assert_eq!(values(samples, None), [1.0, 3.0, 5.0, 8.0, 10.0]);
        assert_eq!(values(Vec::new(), None), [0.0; 0]);
    }

    #[test]
    fn it_can_be_rounded_to_two_digits() {
        let samples = vec![(-0.1234, 1), (0.0, 1), (13_777.0, 2), (f64::MAX, 1)];
        let expected = [-0.12, 0.0, 14_000.0, 14_000.0, f64::MAX];
        assert_eq!(values(samples, Some(2)), expected);
    }
}
