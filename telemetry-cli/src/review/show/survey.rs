//! The error that a maintainer can expect of the survey.

use serde::Serialize;
use telemetry_format::manifest::{Manifest, Question};
use telemetry_format::text::line;

use crate::output::{self, paint};

/// The true share that the errors are for.
const SHARE: f64 = 0.1;

/// One of the survey's questions.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
pub(super) struct Asked<'a> {
    /// The key in `config`.
    key: &'a str,
    /// Every answer. The last is `absent`.
    answers: &'a [String],
    errors: Vec<Margin>,
}

/// Half the width of the 95% interval after one period, for an answer whose true share is 10%.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
struct Margin {
    /// The installs that take the survey.
    installs: u64,
    /// In percentage points.
    points: f64,
}

pub(super) fn of<'a>(manifest: &'a Manifest, installs: &[u64]) -> Vec<Asked<'a>> {
    let questions = manifest.questions();
    let asked = |question: &'a Question| {
        let (own, other) = question.chances();
        let observed = other + SHARE * (own - other);
        let margin = |&installs: &u64| {
            let answers = installs as f64 / questions.len() as f64;
            let error = 1.96 * (observed * (1.0 - observed) / answers).sqrt() / (own - other);
            let points = (error.min(1.0) * 1000.0).round() / 10.0;
            Margin { installs, points }
        };
        Asked {
            key: &question.key,
            answers: &question.answers,
            errors: installs.iter().map(margin).collect(),
        }
    };
    questions.iter().map(asked).collect()
}

pub(super) fn text(survey: &[Asked]) -> String {
    let Some(first) = survey.first() else {
        return String::new();
    };
    let installs = first.errors.iter();
    let installs = installs.map(|margin| format!("{:>10}", margin.installs));
    let mut out = format!(
        "\n{}\nEach install answers one question every three to four months. After one such period, an answer\n\
         whose true share is 10% is known to within these points, 19 times in 20:\n{}  installs\n",
        paint(output::HEADING, "The survey"),
        installs.collect::<String>(),
    );
    for asked in survey {
        for margin in &asked.errors {
            out += &format!("{:>10}", format!("±{:.1}", margin.points));
        }
        let (key, answers) = (line(asked.key), line(&asked.answers.join(", ")));
        out += &format!("  {key:<28} {answers}\n");
    }
    out
}
