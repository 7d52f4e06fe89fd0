//! Checks an answer to the survey, by writing it again from the manifest's own words.

use super::fault::{Fault, Reason};
use super::rules::Rules;
use crate::json::Json;
use crate::survey::Answer;

/// An answer to the survey that holds nothing but what its manifest declares.
#[derive(Debug)]
pub struct Answered {
    /// As canonical JSON, on one line.
    pub json: String,
    /// The position of the last of the checker's manifests that has this survey.
    pub manifest: usize,
    /// A position among that manifest's questions.
    pub question: usize,
    /// A position among that question's answers.
    pub answer: usize,
    /// An answer that is sent twice has the same `session`.
    pub session: u128,
    /// Unix seconds, at the start of a day.
    pub time: u32,
}

/// What an answer says of itself.
struct Claimed<'a> {
    answer: &'a str,
    app: &'a str,
    question: &'a str,
    session: &'a str,
    survey_digest: &'a str,
    time: u32,
}

impl<'a> Claimed<'a> {
    fn of(json: &'a Json) -> Option<Self> {
        let text = |key| json.get(key)?.as_str();
        Some(Self {
            answer: text("answer")?,
            app: text("app")?,
            question: text("question")?,
            session: text("session")?,
            survey_digest: text("survey_digest")?,
            time: json.get("time")?.as_u64()?.try_into().ok()?,
        })
    }
}

/// `json` is canonical.
pub(super) fn check(json: &str, manifests: &[Rules]) -> Result<Answered, Fault> {
    let must = |what: &str| Fault::undeclared(format!("an answer to the survey must {what}"));
    let has_its_keys =
        "have its eight keys and no other, with a random `session` and a day as `time`";
    let parsed = Json::parse(json).unwrap_or_default();
    let claimed = Claimed::of(&parsed).ok_or_else(|| must(has_its_keys))?;
    let is_named = |rules: &Rules| {
        let survey = rules.manifest.survey.as_ref();
        rules.manifest.app == claimed.app
            && survey.is_some_and(|survey| survey.survey_digest == claimed.survey_digest)
    };
    let manifest = manifests.iter().rposition(is_named).ok_or_else(|| {
        let unknown = "`survey_digest` names no known manifest of this `app`; add that version's with --manifest";
        Fault::new(Reason::UnknownManifest, unknown)
    })?;
    let questions = manifests[manifest].manifest.questions();
    let question = questions
        .iter()
        .position(|question| question.key == claimed.question);
    let question = question.ok_or_else(|| must("have one of the manifest's questions"))?;
    let answer = questions[question]
        .answers
        .iter()
        .position(|answer| *answer == claimed.answer);
    let answer = answer.ok_or_else(|| must("have one of its question's answers"))?;
    let session = u128::from_str_radix(claimed.session, 16).unwrap_or_default();
    let written = Answer {
        app: claimed.app,
        survey_digest: claimed.survey_digest,
        question: claimed.question,
        answer: claimed.answer,
        session,
        day: claimed.time / 86_400,
    };
    let written = Some(written.to_json()).filter(|written| written == json);
    Ok(Answered {
        json: written.ok_or_else(|| must(has_its_keys))?,
        manifest,
        question,
        answer,
        session,
        time: claimed.time,
    })
}
