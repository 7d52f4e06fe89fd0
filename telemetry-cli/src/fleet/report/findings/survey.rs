//! Estimates true shares from the survey's answers, some of which are false on purpose.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use foldhash::HashSet;
use telemetry_format::check::{Answered, Checker};

use crate::fleet::day::Day;
use crate::fleet::questions::{self, Z};
use crate::fleet::report::answer::{Estimated, Polled, Survey};

/// An interval that is wider tells nothing.
const MAX_WIDTH: f64 = 0.5;

/// The answers of some days, while they are read.
pub(crate) struct SurveyAnswers {
    days: RangeInclusive<Day>,
    sessions: HashSet<u128>,
    /// By the positions of the manifest, the question and the answer.
    counts: BTreeMap<(usize, usize, usize), u64>,
    first_and_last: Option<(Day, Day)>,
}

impl SurveyAnswers {
    pub(crate) fn new(days: RangeInclusive<Day>) -> Self {
        Self {
            days,
            sessions: HashSet::default(),
            counts: BTreeMap::new(),
            first_and_last: None,
        }
    }

    pub(crate) fn add(&mut self, one: &Answered) {
        let day = Day::of(one.time);
        if self.days.contains(&day) && self.sessions.insert(one.session) {
            let place = (one.manifest, one.question, one.answer);
            *self.counts.entry(place).or_default() += 1;
            let (first, last) = self.first_and_last.unwrap_or((day, day));
            self.first_and_last = Some((first.min(day), last.max(day)));
        }
    }

    /// `None` if there is no answer.
    pub(crate) fn finish(self, checker: &Checker) -> Option<Survey> {
        let (first, last) = self.first_and_last?;
        let (all, mut pools) = (questions::of(checker), BTreeMap::new());
        for ((manifest, question, answer), count) in self.counts {
            let survey = checker.manifests[manifest].manifest.survey.as_ref()?;
            let question = &survey.questions[question];
            let asked = &all[&(&*survey.survey_digest, &*question.key)];
            let (_, counts) = pools.entry(&asked.name).or_insert((asked, BTreeMap::new()));
            *counts.entry(&question.answers[answer]).or_insert(0) += count;
        }
        let questions = pools.into_values().map(|(asked, counts)| {
            let answers = counts.values().sum();
            let values = asked.question.answers.iter().map(|value| {
                let count = counts.get(value).copied().unwrap_or(0);
                estimate(value, count, answers, asked.question.chances())
            });
            let values = Vec::from_iter(values);
            Polled {
                key: asked.name.clone(),
                description: asked.description.to_owned(),
                answers,
                too_few: values.iter().any(|one| one.high - one.low > MAX_WIDTH),
                values,
            }
        });
        Some(Survey {
            answers: self.sessions.len() as u64,
            days: last.0 - first.0 + 1,
            questions: questions.collect(),
        })
    }
}

/// Wilson's interval of the observed share, on the scale of the true one. `survey.sql` does the same.
fn estimate(value: &str, count: u64, answers: u64, (p, q): (f64, f64)) -> Estimated {
    let n = answers as f64;
    // Around a share below q, the interval could shrink to "nobody", which no survey can show.
    let seen = (count as f64 / n).clamp(q, p);
    let spread = Z * (n * seen * (1.0 - seen) + Z * Z / 4.0).sqrt();
    let end = |spread: f64| (n * seen + Z * Z / 2.0 + spread) / (n + Z * Z);
    let [share, low, high] = [seen, end(-spread), end(spread)]
        .map(|seen| (((seen - q) / (p - q)).clamp(0.0, 1.0) * 1e6).round() / 1e6);
    Estimated {
        value: value.to_owned(),
        share,
        low,
        high,
    }
}

#[cfg(test)]
mod tests {
    use telemetry_format::manifest::Question;

    use super::estimate;

    #[test]
    fn the_intervals_of_simulated_fleets_cover_the_truth_95_times_in_100() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (choices, answers, truth) in [
            (3, 40, 0.5),
            (3, 1000, 0.1),
            (8, 300, 0.3),
            (8, 1000, 0.002),
            (5, 200, 0.0),
            (2, 200, 1.0),
        ] {
            let question = Question {
                answers: vec![String::new(); choices],
                ..Question::default()
            };
            let (p, q) = question.chances();
            let covers = |_: &u32| {
                let says_it = |_: &u64| rng.f64() < if rng.f64() < truth { p } else { q };
                let count = (0..answers).filter(says_it).count() as u64;
                let found = estimate("", count, answers, (p, q));
                assert!(found.low < found.high);
                (found.low..=found.high).contains(&truth)
            };
            let covered = (0..2000).filter(covers).count();
            // Near an end of the scale, an interval can miss on only one side.
            let most = if (0.1..0.9).contains(&truth) {
                1940
            } else {
                1980
            };
            assert!((1860..=most).contains(&covered), "{truth}: {covered}");
        }
    }
}
