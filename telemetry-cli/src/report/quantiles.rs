//! Quantiles that give away no rare value.

use super::answer::Quantile;

/// There is no minimum or maximum, as one session decides those.
pub(crate) const PERCENTS: [u8; 5] = [5, 25, 50, 75, 95];

/// Of numbers, each with how many sessions have it.
///
/// A quantile is some session's value. It is shown exactly, or to two digits, or to one: the first
/// of these at which `min_count` sessions share it. Failing all three, it is left out.
pub(super) fn of(mut numbers: Vec<(f64, u64)>, min_count: u64) -> Vec<Quantile> {
    numbers.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    // Each count becomes that of the sessions up to and with this number.
    let mut total = 0;
    for (_, sessions) in &mut numbers {
        total += *sessions;
        *sessions = total;
    }
    let sessions_before = |end: usize| end.checked_sub(1).map_or(0, |last| numbers[last].1);
    let quantile = |percent: u8| {
        let rank = (total * u64::from(percent)).div_ceil(100);
        let (exact, _) = numbers.get(numbers.partition_point(|(_, sessions)| *sessions < rank))?;
        [None, Some(2), Some(1)].into_iter().find_map(|digits| {
            let value = round(*exact, digits);
            let start = numbers.partition_point(|(number, _)| round(*number, digits) < value);
            let end = numbers.partition_point(|(number, _)| round(*number, digits) <= value);
            let is_shared = sessions_before(end) - sessions_before(start) >= min_count;
            (is_shared && value.is_finite()).then_some(Quantile { percent, value })
        })
    };
    PERCENTS.into_iter().filter_map(quantile).collect()
}

/// To so many significant digits.
fn round(number: f64, digits: Option<usize>) -> f64 {
    let rounded = digits.and_then(|digits| format!("{number:.*e}", digits - 1).parse().ok());
    rounded.unwrap_or(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(numbers: impl IntoIterator<Item = (u32, u64)>, min_count: u64) -> Vec<(u8, f64)> {
        let numbers = numbers
            .into_iter()
            .map(|(number, sessions)| (number.into(), sessions));
        let quantiles = of(numbers.collect(), min_count).into_iter();
        quantiles
            .map(|found| (found.percent, found.value))
            .collect()
    }

    #[test]
    fn a_quantile_is_the_nearest_rank() {
        let expected = [(5, 1.0), (25, 3.0), (50, 5.0), (75, 8.0), (95, 10.0)];
        assert_eq!(shown((1..=10).map(|number| (number, 1)), 1), expected);
        assert_eq!(shown([], 1), []);
    }

    #[test]
    fn a_rare_value_is_rounded_until_it_is_shared() {
        let spread = |step: u32| (0..5_u32).map(move |position| (7001 + position * step, 1));
        assert_eq!(shown(spread(1), 5)[2], (50, 7000.0));
        assert_eq!(
            shown(spread(1).map(|(number, _)| (number + 300, 1)), 5)[2],
            (50, 7300.0)
        );
        assert_eq!(shown(spread(100), 5)[2], (50, 7000.0));
    }

    #[test]
    fn a_lonely_value_is_left_out() {
        let expected = [(5, 2.0), (25, 2.0), (75, 4.0)];
        assert_eq!(shown([(2, 6), (3, 1), (4, 5), (7777, 1)], 5), expected);
    }
}
