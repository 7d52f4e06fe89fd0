//! The survey or the fingerprints in words, for the terminal and the page.

use telemetry_format::text::line;

use crate::fleet::report::answer::{Fingerprints, FleetAnswer, Polled, Survey};
use crate::fleet::report::words::{grouped, percent};

/// The days that an install waits at least between two answers.
const PERIOD_DAYS: u32 = 92;

pub(crate) struct Panel<'a> {
    pub(crate) id: &'static str,
    pub(crate) title: &'static str,
    pub(crate) text: String,
    pub(crate) tables: Vec<PanelTable<'a>>,
}

pub(crate) struct PanelTable<'a> {
    pub(crate) name: String,
    /// What the shares are of.
    pub(crate) base: String,
    pub(crate) description: &'a str,
    pub(crate) columns: [&'static str; 3],
    pub(crate) rows: Vec<(String, f64, String)>,
}

impl<'a> Panel<'a> {
    pub(crate) fn of(answer: &'a FleetAnswer) -> Option<Self> {
        let survey = answer.survey.as_ref().map(Self::of_survey);
        survey.or(answer.fingerprints.as_ref().map(Self::of_fingerprints))
    }

    fn of_survey(survey: &'a Survey) -> Self {
        let table = |question: &'a Polled| PanelTable {
            name: line(&question.key),
            base: match question.too_few {
                true => format!(
                    "{} answers: too few to tell anything",
                    grouped(question.answers)
                ),
                false => format!("{} answers", grouped(question.answers)),
            },
            description: &question.description,
            columns: ["value", "estimate", "95% interval"],
            rows: Vec::from_iter(question.values.iter().map(|one| {
                let interval = format!("{} to {}", percent(one.low), percent(one.high));
                (line(&one.value), one.share, interval)
            })),
        };
        Self {
            id: "survey",
            title: "Survey",
            text: survey.in_words(),
            tables: survey.questions.iter().map(table).collect(),
        }
    }

    fn of_fingerprints(found: &Fingerprints) -> Self {
        let rows = found.dropped.iter();
        let table = PanelTable {
            name: "Keys to drop".to_owned(),
            base: "each with those above it".to_owned(),
            description: "",
            columns: ["without", "still unique", "configs"],
            rows: rows
                .map(|one| (line(&one.key), one.share, grouped(one.unique)))
                .collect(),
        };
        Self {
            id: "fingerprints",
            title: "Fingerprints",
            text: found.in_words(),
            tables: Vec::from_iter((!table.rows.is_empty()).then_some(table)),
        }
    }
}

impl Survey {
    pub(crate) fn in_words(&self) -> String {
        let mut text = format!(
            "Estimates from {} answers of installs that send no full reports, with 95% intervals. \
             Some answers are false on purpose, so shares need not add up to 100%, and 0% does not \
             mean nobody. \"absent\" means that the key is excluded or not in use.",
            grouped(self.answers)
        );
        if self.days > PERIOD_DAYS {
            text += &format!(
                " The answers span {} days, so one install may count up to {} times. To count it once, \
                 select at most {PERIOD_DAYS} days with --since and --until.",
                grouped(self.days.into()),
                self.days.div_ceil(PERIOD_DAYS)
            );
        }
        text
    }
}

impl Fingerprints {
    pub(crate) fn in_words(&self) -> String {
        let who = match &self.week {
            Some(week) => format!(
                "installs of {week}, the busiest week, began it with a config that no other of \
                 them had. Only within one week is no install counted twice."
            ),
            None => "deployments have a config that no other has. A restart is a new deployment \
                     with the same config, so among installs the share may be far higher."
                .to_owned(),
        };
        let (unique, total) = (grouped(self.unique), grouped(self.total));
        format!("{}: {unique} of the {total} {who}", percent(self.share))
    }
}
