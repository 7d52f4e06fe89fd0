//! The survey's random choices.

use telemetry_format::survey::{OTHER_WEIGHT, TRUE_WEIGHT};

/// Gives a uniformly random number, or `None` if the system has no source of randomness.
pub(crate) struct Draws<F: FnMut() -> Option<u16>>(pub(crate) F);

impl<F: FnMut() -> Option<u16>> Draws<F> {
    /// Each number below `bound` is as likely as any other.
    pub(super) fn below(&mut self, bound: usize) -> Option<usize> {
        // The numbers past the last whole round would favour the low results.
        let fair = 65_536_usize.checked_div(bound)? * bound;
        let mut numbers = std::iter::from_fn(&mut self.0).take(1000).map(usize::from);
        numbers
            .find(|number| *number < fair)
            .map(|number| number % bound)
    }

    /// Randomized response: a position among `answers`, which is most likely `truth`.
    pub(super) fn answer(&mut self, truth: usize, answers: usize) -> Option<usize> {
        // Each answer has the small weight, and the true one the rest on top.
        let [own, other] = [TRUE_WEIGHT, OTHER_WEIGHT].map(usize::from);
        let share = self.below(answers * other + own - other)? / other;
        Some(if share < answers { share } else { truth })
    }

    /// In seconds: 92 days, and up to 30 more.
    pub(crate) fn period(&mut self) -> Option<u64> {
        Some(60 * (92 * 1440 + self.below(30 * 1440 + 1)? as u64))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::Draws;

    type Once<'a> = Draws<&'a mut dyn FnMut() -> Option<u16>>;

    /// How many of all the first draws give each result. One that asks for a second gives none.
    fn counts<T: Ord>(choose: impl Fn(&mut Once) -> Option<T>) -> BTreeMap<T, u32> {
        let mut counts = BTreeMap::new();
        for first in 0..=u16::MAX {
            let mut first = Some(first);
            if let Some(result) = choose(&mut Draws(&mut || first.take())) {
                *counts.entry(result).or_default() += 1;
            }
        }
        counts
    }

    #[test]
    fn the_true_answer_is_e_squared_times_as_likely_as_each_other_and_no_more() {
        for (answers, truth) in (2..=8).flat_map(|k| (0..k).map(move |truth| (k, truth))) {
            let mut counts = counts(|draws| draws.answer(truth, answers));
            assert!(counts.keys().copied().eq(0..answers));
            let own = counts.remove(&truth).unwrap();
            for other in counts.into_values() {
                let epsilon = (f64::from(own) / f64::from(other)).ln();
                assert!((1.999_999..=2.0).contains(&epsilon), "{epsilon}");
                assert_eq!(other * 12_288, own * 1663);
            }
        }
    }

    #[test]
    fn each_question_and_each_minute_of_a_periods_end_is_as_likely_as_any_other() {
        for questions in 1..=16 {
            let each = 65_536 / questions as u32;
            let fair = (0..questions).map(|question| (question, each));
            assert!(counts(|draws| draws.below(questions)).into_iter().eq(fair));
        }
        let fair = (92 * 86_400..=122 * 86_400)
            .step_by(60)
            .map(|period| (period, 1));
        assert!(counts(|draws| draws.period()).into_iter().eq(fair));
    }

    #[test]
    fn a_draw_that_would_be_unfair_is_replaced_by_the_next() {
        let mut numbers = [u16::MAX, 4].into_iter();
        assert_eq!(Draws(|| numbers.next()).below(3), Some(1));
        assert_eq!(Draws(|| Some(u16::MAX)).below(3), None);
    }
}
