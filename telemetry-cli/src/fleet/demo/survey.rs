//! Simulated installs at the survey's level, each of which answers once.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use serde_json::Value;
use telemetry_format::manifest::{Manifest, Question};
use telemetry_format::survey::{ABSENT, Answer, OTHER_WEIGHT, TRUE_WEIGHT};

use super::engine::LAST_RELEASE;
use super::habits::{self, DAY, DAYS, START, pick};

/// For each question and answer, how many of all installs truly have it.
type Truth = BTreeMap<String, BTreeMap<String, u32>>;

/// Writes a file of answers. A few arrive twice.
pub(super) fn write(folder: &Path, manifest: &Manifest, installs: u32, seed: u64) -> Result<Truth> {
    let survey = manifest
        .survey
        .as_ref()
        .context("the example has no questions")?;
    let (rng, mut lines, mut truth) = (&mut Rng::with_seed(!seed), String::new(), Truth::new());
    for _ in 0..installs {
        let (day, asked) = (rng.u64(..DAYS), rng.usize(..survey.questions.len()));
        let config = habits::config(rng.u64(..), START + day * DAY, LAST_RELEASE);
        let config: Value = telemetry_core::capture(&config).config_json().parse()?;
        for (position, Question { key, answers, .. }) in survey.questions.iter().enumerate() {
            let own = config
                .get(key)
                .map_or(ABSENT.into(), |value| value.to_string().replace('"', ""));
            if position == asked {
                let weight = |answer| {
                    if answer == &own {
                        TRUE_WEIGHT
                    } else {
                        OTHER_WEIGHT
                    }
                };
                let choices =
                    Vec::from_iter(answers.iter().map(|one| (weight(one).into(), &**one)));
                let answer = Answer {
                    app: &manifest.app,
                    survey_digest: &survey.survey_digest,
                    question: key,
                    answer: pick(rng, &choices),
                    session: rng.u128(..),
                    day: (START / DAY + day) as u32,
                };
                lines += &(answer.to_json() + "\n").repeat(pick(rng, &[(49, 1), (1, 2)]));
            }
            *truth
                .entry(key.clone())
                .or_default()
                .entry(own)
                .or_default() += 1;
        }
    }
    fs::write(folder.join("simulated-survey.jsonl"), lines)?;
    Ok(truth)
}
