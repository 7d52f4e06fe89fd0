//! Draws one answer to the survey.

use telemetry_format::manifest::Manifest;
use telemetry_format::survey::{ABSENT, Answer};

use super::draw::Draws;
use crate::capture::{Cell, Recording};
use crate::machine::{DAY_S, Machine};
use crate::table::Table;

/// Only the answer depends on the config; the choice of the question does not.
pub(crate) fn answer(
    manifest: &Manifest,
    config: &Recording,
    machine: &dyn Machine,
) -> Option<String> {
    let survey = manifest.survey.as_ref()?;
    let mut draws = Draws(|| machine.random().map(|bits| bits as u16));
    let question = &survey.questions[draws.below(survey.questions.len())?];
    let mut keys = Table::of(config.shape).keys.iter();
    let slot = keys.position(|key| key.name == question.key)?;
    let value = match &config.capture().1[slot] {
        Cell::Name(name) => name.text.clone(),
        cell if cell.is_reported() => cell.to_json(),
        _ => ABSENT.to_owned(),
    };
    let answers = &question.answers;
    let truth = answers.iter().position(|answer| *answer == value);
    let answer = Answer {
        app: &manifest.app,
        survey_digest: &survey.survey_digest,
        question: &question.key,
        answer: &answers[draws.answer(truth.unwrap_or(answers.len() - 1), answers.len())?],
        session: machine.random()?,
        day: (machine.now() / DAY_S).try_into().ok()?,
    };
    Some(answer.to_json())
}
