//! A week's exact counts, to which no install adds more than [`MOST_VALUES`] values of a key.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use telemetry_format::check::{Capture, Checked, Checker, Marked, Report};
use telemetry_format::json::Json;
use telemetry_format::report::{EXCLUDED, Section};

use super::keys::{KeyPlace, PublicKey};
use super::week::Week;
use crate::fleet::day::Day;
use crate::fleet::stored::{Files, LineFault};

/// The values of one key that count for one install in one week.
pub(super) const MOST_VALUES: u32 = 4;

/// A position among the published keys, and the JSON of a value.
type KeyValue = (usize, String);

/// These counts are private: only `noise` may read them.
#[derive(Default)]
pub(super) struct ExactCounts {
    pub(super) installs: i64,
    pub(super) values: BTreeMap<KeyValue, i64>,
}

/// The values of one report, each once, and no more of a key than one install may add.
#[derive(Default)]
struct Clipped(Vec<KeyValue>);

struct WeekCounter<'a> {
    checker: &'a Checker,
    /// The position of each published key.
    keys: HashMap<KeyPlace, usize>,
    weeks: BTreeMap<Week, ExactCounts>,
    /// The session and `seq` of each report that has counted, since a report may arrive again.
    counted: HashSet<(Week, u128, u32)>,
    /// In version 2, only the reports of a session in which its config is new have the config.
    old_configs: HashMap<u128, BTreeMap<u32, Clipped>>,
    /// Each report of version 2 that is its install's first of a week, and its values so far.
    old_marks: HashMap<(Week, u128, u32), Clipped>,
}

/// Counts these weeks, also those that have no report, and says why any lines were left out.
pub(super) fn read(
    files: &Files,
    checker: &Checker,
    keys: &[PublicKey],
    weeks: &[Week],
) -> Result<(BTreeMap<Week, ExactCounts>, Vec<LineFault>)> {
    let places = keys.iter().enumerate();
    let places = places.flat_map(|(at, key)| key.places.iter().map(move |place| (*place, at)));
    let mut counter = WeekCounter {
        checker,
        keys: places.collect(),
        weeks: weeks
            .iter()
            .map(|week| (*week, ExactCounts::default()))
            .collect(),
        counted: HashSet::default(),
        old_configs: HashMap::default(),
        old_marks: HashMap::default(),
    };
    let (mut causes, mut is_any_valid) = (Vec::new(), false);
    files.read_in_silence(checker, |line| {
        is_any_valid |= line.is_ok();
        match line {
            Ok(Checked::Report(report)) => counter.add(report),
            Err(line) if !causes.contains(&line.cause) => causes.push(line.cause),
            Ok(Checked::Answer(_)) | Err(_) => {}
        }
    })?;
    // Files in another form, such as a JSON array, would give weeks of zeros for good.
    if !is_any_valid && causes == [LineFault::Invalid] {
        causes = vec![LineFault::Unreadable];
    }
    Ok((counter.finish(), causes))
}

impl WeekCounter<'_> {
    fn add(&mut self, report: &Report) {
        let parts = &report.parts;
        let week = Week::of(Day::of(parts.time));
        if self.checker.manifests[parts.manifest]
            .manifest
            .manifest_version
            < 3
        {
            return self.add_old(report, week);
        }
        let marks = parts.marks.as_deref().unwrap_or_default();
        if !self.weeks.contains_key(&week) || (marks.is_empty() && !parts.first.week) {
            return;
        }
        let mut values = Clipped::default();
        for mark in marks {
            let json = match &mark.value {
                Marked::Value(span) => report.text(span),
                Marked::Excluded => EXCLUDED,
                Marked::Present => continue,
            };
            let key = self.keys.get(&(parts.manifest, mark.section, mark.key));
            if let Some(key) = key
                && mark.week.is_some_and(|before| before < MOST_VALUES)
            {
                values.add(*key, json);
            }
        }
        self.count((week, parts.session, parts.seq), parts.first.week, values);
    }

    /// Before version 3, the mark of a week stands for the values that the run then had.
    fn add_old(&mut self, report: &Report, week: Week) {
        let parts = &report.parts;
        if let Some(capture) = &parts.capture
            && parts.remembered == Some(true)
        {
            let values = self.old_config(parts.manifest, capture);
            let configs = self.old_configs.entry(parts.session).or_default();
            configs.insert(parts.seq, values);
        }
        if !parts.first.week || !self.weeks.contains_key(&week) {
            return;
        }
        let mut values = Clipped::default();
        for (at, name) in Section::RUN_KEYS.into_iter().enumerate() {
            let Some(key) = self.keys.get(&(parts.manifest, Section::Run, at)) else {
                continue;
            };
            let spans = match name {
                "version" => vec![&parts.version],
                "role" => vec![&parts.role],
                _ if parts.runs.is_empty() => vec![&parts.entry],
                _ => parts.runs.iter().map(|runs| &runs.entry).collect(),
            };
            for span in spans {
                values.add(*key, report.text(span));
            }
        }
        self.old_marks
            .insert((week, parts.session, parts.seq), values);
    }

    fn old_config(&self, manifest: usize, capture: &Capture) -> Clipped {
        let mut values = Clipped::default();
        let key = |section, at: usize| self.keys.get(&(manifest, section, at)).copied();
        for (section, cells) in [
            (Section::Config, &capture.config),
            (Section::System, &capture.system),
        ] {
            for (at, span) in cells {
                let Some(key) = key(section, *at) else {
                    continue;
                };
                match Json::parse(capture.text(span)) {
                    Ok(Json::Array(items)) if !items.is_empty() => {
                        for item in items {
                            values.add(key, &item.canonical());
                        }
                    }
                    _ => values.add(key, capture.text(span)),
                }
            }
        }
        let excluded = capture.meta.excluded.iter();
        for key in excluded.filter_map(|at| key(Section::Config, *at)) {
            values.add(key, EXCLUDED);
        }
        values
    }

    fn count(&mut self, report: (Week, u128, u32), is_first: bool, values: Clipped) {
        if let Some(counts) = self.weeks.get_mut(&report.0)
            && self.counted.insert(report)
        {
            counts.installs += i64::from(is_first);
            for value in values.0 {
                *counts.values.entry(value).or_default() += 1;
            }
        }
    }

    fn finish(mut self) -> BTreeMap<Week, ExactCounts> {
        for (report @ (_, session, seq), mut values) in std::mem::take(&mut self.old_marks) {
            let configs = self.old_configs.get(&session);
            if let Some((_, config)) = configs.and_then(|all| all.range(..=seq).next_back()) {
                config
                    .0
                    .iter()
                    .for_each(|(key, json)| values.add(*key, json));
            }
            self.count(report, true, values);
        }
        self.weeks
    }
}

impl Clipped {
    fn add(&mut self, key: usize, json: &str) {
        let earlier = || self.0.iter().filter(|(own, _)| *own == key);
        if earlier().count() < MOST_VALUES as usize && earlier().all(|(_, own)| own != json) {
            self.0.push((key, json.to_owned()));
        }
    }
}
