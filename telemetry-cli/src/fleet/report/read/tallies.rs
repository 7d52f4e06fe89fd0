//! What one report has counted: how its runs went, and its events, tallies and snapshots.

use telemetry_format::check::{Measured, Report, Span, Tally};
use telemetry_format::tally::BUCKETS;

use super::sums::{Block, Sum};
use crate::fleet::day::Day;
use crate::fleet::report::answer::Measure;
use crate::fleet::report::keys::builtins::{
    Builtin, EVENTS_DROPPED, NOT_PANICKED, PANICKED, PANICS,
};
use crate::fleet::report::keys::columns::{self, Columns, ValueId};
use crate::fleet::report::keys::scale::Total;

/// The lists of a [`Block`], whose room one report leaves to the next.
#[derive(Default)]
pub(crate) struct BlockBuffers {
    runs: Vec<u8>,
    sums: Vec<u8>,
    snapshots: Vec<u8>,
}

impl BlockBuffers {
    pub(crate) fn block(&mut self, report: &Report, columns: &mut Columns) -> Block<'_> {
        let parts = &report.parts;
        let Self {
            runs,
            sums,
            snapshots,
        } = self;
        runs.clear();
        sums.clear();
        snapshots.clear();
        ListWriter::new(report, columns, runs).runs();
        ListWriter::new(report, columns, sums).events();
        for tally in &parts.tallies {
            match columns.layouts[parts.manifest].snapshots[tally.name] {
                Some(column) => ListWriter::new(report, columns, snapshots).snapshot(tally, column),
                None => ListWriter::new(report, columns, sums).tally(tally),
            }
        }
        Block {
            day: Day::of(parts.time),
            seq: parts.seq,
            reports: 1,
            panics: parts.panics.filter(|_| parts.runs.is_empty()),
            runs,
            sums,
            snapshots,
        }
    }
}

struct ListWriter<'a, 'b> {
    report: &'a Report<'a>,
    columns: &'a mut Columns<'b>,
    list: &'a mut Vec<u8>,
}

impl<'a, 'b> ListWriter<'a, 'b> {
    fn new(report: &'a Report<'a>, columns: &'a mut Columns<'b>, list: &'a mut Vec<u8>) -> Self {
        Self {
            report,
            columns,
            list,
        }
    }

    #[inline]
    fn push(&mut self, value: ValueId, times: u64) {
        Sum::new(value, times).write(self.list);
    }

    /// An empty `json` is a key that the report lacks.
    #[inline]
    fn count(&mut self, column: usize, json: &str, times: u64) {
        if !json.is_empty() {
            let value = self.columns.id(column, json);
            self.push(value, times);
        }
    }

    fn runs(&mut self) {
        let (report, parts) = (self.report, &self.report.parts);
        self.count(Builtin::Outcome as usize, report.text(&parts.outcome), 1);
        self.count(Builtin::Phase as usize, report.text(&parts.phase), 1);
        self.failure(&parts.outcome, &parts.phase, 1);
        let (mut all, mut panicked) = (0_u64, None);
        for runs in &parts.runs {
            self.failure(&runs.outcome, &runs.phase, runs.count);
            for (column, span) in [
                (Builtin::Outcome, &runs.outcome),
                (Builtin::Entry, &runs.entry),
                (Builtin::Phase, &runs.phase),
            ] {
                self.count(column as usize, report.text(span), runs.count);
            }
            all = all.saturating_add(runs.count);
            if let Some(flag) = runs.panicked {
                let before: u64 = panicked.unwrap_or(0);
                panicked = Some(before.saturating_add(u64::from(flag) * runs.count));
            }
        }
        // A session is one run, however many of its reports name a site.
        for site in parts.panic_sites.iter().filter(|_| all > 0) {
            self.count(Builtin::Site as usize, report.text(&site.site), site.runs);
        }
        if let Some(panics) = parts.panics.filter(|_| all > 0) {
            // Version 2 has only the day's panics, and most runs have one at most.
            let panicked = panicked.unwrap_or(panics.min(all));
            let counts = [
                (PANICKED, panicked),
                (NOT_PANICKED, all - panicked),
                (PANICS, panics),
            ];
            for (value, times) in counts.into_iter().filter(|(_, times)| *times > 0) {
                self.push(value, times);
            }
        }
    }

    fn failure(&mut self, outcome: &Span, phase: &Span, runs: u64) {
        let [outcome, phase] = [outcome, phase].map(|span| self.report.text(span));
        if matches!(outcome, r#""error""# | r#""panic""# | r#""lost""#) && !phase.is_empty() {
            let both = ["[", outcome, ",", phase, "]"].concat();
            self.count(Builtin::FailedIn as usize, &both, runs);
        }
    }

    fn events(&mut self) {
        let (report, parts) = (self.report, &self.report.parts);
        if parts.events_dropped > 0 {
            self.push(EVENTS_DROPPED, parts.events_dropped);
        }
        if let Some(remembered) = parts.remembered {
            let value = self.columns.flag(Builtin::Remembered, remembered);
            self.push(value, 0);
        }
        self.count(Builtin::Age as usize, report.text(&parts.age), 0);
        for site in &parts.panic_sites {
            self.count(Builtin::Site as usize, report.text(&site.site), site.count);
        }
        for event in &parts.events {
            let name = self.columns.layouts[parts.manifest].event_names[event.name];
            self.push(name, event.count);
            for (key, value) in &event.fields {
                if let Some(column) = self.columns.layouts[parts.manifest].events[event.name][*key]
                {
                    self.count(column, report.text(value), event.count);
                }
            }
        }
    }

    /// Counts the occurrences of a tally's field that have no value.
    fn exclude(&mut self, column: usize, times: u64) {
        if let Some(column) = self.columns.all[column].excluded {
            self.count(column, if times > 0 { "true" } else { "false" }, times);
        }
    }

    fn snapshot(&mut self, tally: &Tally, column: usize) {
        let holds_any = if tally.count > 0 { "true" } else { "false" };
        self.count(column, holds_any, tally.count);
        if tally.count > 0 {
            self.tally(tally);
        }
    }

    /// Counts the `by` fields, and returns them as in `[route=a]`, or nothing if it has none.
    fn group(&mut self, tally: &Tally) -> String {
        let (report, manifest) = (self.report, self.report.parts.manifest);
        let event = &self.columns.checker.manifests[manifest].manifest.events[tally.name];
        let (mut group, mut is_split) = (Vec::new(), false);
        for key in 0..event.fields.len() {
            let Some(column) = self.columns.layouts[manifest].events[tally.name][key] else {
                continue;
            };
            is_split = true;
            let value = tally.by.iter().find(|(by, _)| *by == key);
            self.exclude(column, if value.is_some() { 0 } else { tally.count });
            if let Some(json) = value.map(|(_, span)| report.text(span)) {
                self.count(column, json, tally.count);
                let key = &self.columns.all[column].key[event.name.len() + 1..];
                let value = columns::parse(json);
                group.push(format!("{key}={}", value.as_str().unwrap_or(json)));
            }
        }
        group.sort_unstable();
        match is_split {
            true => format!("[{}]", group.join(",")),
            false => String::new(),
        }
    }

    fn tally(&mut self, tally: &Tally) {
        let (report, manifest) = (self.report, self.report.parts.manifest);
        let name = self.columns.layouts[manifest].event_names[tally.name];
        self.push(name, tally.count);
        let group = self.group(tally);
        let layout = self.columns.tally(manifest, tally.name, group);
        for (key, measured) in &tally.fields {
            let measure = match measured {
                Measured::Value(..) | Measured::Rest(_) => Measure::Values,
                Measured::Bucket(..) => Measure::Histogram,
                Measured::Sum(_) => Measure::Sum,
                Measured::Max(_) => Measure::Max,
            };
            let column = self.columns.tallies[layout][*key][measure as usize];
            let column = column.expect("the check passes only declared measures");
            // Marks know no groups, so a field is also counted over all of them.
            let by_value = |known: &Columns| {
                let whole = known.layouts[manifest].marked_fields[tally.name][*key];
                [column]
                    .into_iter()
                    .chain(whole.filter(|whole| *whole != column))
            };
            match measured {
                Measured::Value(value, times) => by_value(self.columns)
                    .for_each(|column| self.count(column, report.text(value), *times)),
                Measured::Rest(times) => {
                    by_value(self.columns).for_each(|column| self.exclude(column, *times));
                }
                Measured::Bucket(bucket, times) => {
                    let values = &self.columns.all[column].values;
                    let position = bucket.map_or(0, |bucket| bucket - BUCKETS.start() + 1);
                    self.push(values[position as usize], *times);
                }
                Measured::Sum(sum) => {
                    let is_snapshot = self.columns.all[column].is_snapshot;
                    let week = is_snapshot.then(|| Day::of(report.parts.time).thursday());
                    let week = week.map(|week| week.0.to_string());
                    let value = self.columns.id(column, week.as_deref().unwrap_or("null"));
                    let total = Total::parse(report.text(sum));
                    let sum = Sum::new(value, tally.count);
                    Sum { total, ..sum }.write(self.list);
                }
                Measured::Max(max) => {
                    let mut sum = Sum::new(self.columns.id(column, report.text(max)), 0);
                    sum.is_max = true;
                    sum.write(self.list);
                }
            }
        }
    }
}
