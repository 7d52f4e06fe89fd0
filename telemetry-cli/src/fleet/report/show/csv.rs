//! The answer as one long table, for a spreadsheet.

use anyhow::Result;
use serde_json::Value;
use telemetry_format::text::line;

use crate::fleet::report::answer::{
    Comparison, Distribution, Fingerprints, FleetAnswer, LastRelease, Ratio, Section, Share,
    Survey, Unit, Usage,
};
use crate::fleet::report::words::{bare, number};

/// A line, without its `by`.
#[derive(Clone, Default)]
struct Record<'a> {
    section: &'a str,
    key: &'a str,
    row: String,
    value: String,
    sessions: Option<u64>,
    share: Option<f64>,
    count: Option<u64>,
    units: Option<u64>,
    runs_outside: Option<u64>,
}

impl<'a> Record<'a> {
    fn new(section: &'a str, key: &'a str, row: &str, value: &str) -> Self {
        let (row, value) = (row.to_owned(), value.to_owned());
        Self {
            section,
            key,
            row,
            value,
            ..Self::default()
        }
    }

    fn counting(self, count: u64) -> Self {
        Self {
            count: Some(count),
            ..self
        }
    }

    fn sharing(self, share: f64) -> Self {
        Self {
            share: Some(share),
            ..self
        }
    }
}

pub(crate) fn render(answer: &FleetAnswer) -> Result<String> {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    let mut write = |always: [&str; 7], [units, outside]: [&str; 2], by: &str| {
        let units = (answer.unit != Unit::Sessions).then_some(units);
        let cells = always
            .into_iter()
            .chain(units)
            .chain(answer.unit.is_marked().then_some(outside))
            .chain(answer.by.as_ref().map(|_| by));
        writer.write_record(cells.map(inert))
    };
    let header = [
        "section", "key", "row", "value", "sessions", "share", "count",
    ];
    write(header, ["units", "runs_outside"], "by")?;

    let mut whole = about(answer);
    whole.extend(answer.usage.iter().flat_map(usage));
    whole.extend(answer.last_release.iter().flat_map(last_release));
    whole.extend(answer.changes.iter().flat_map(changes));
    whole.extend(crashes(answer));
    whole.extend(answer.survey.iter().flat_map(survey));
    whole.extend(answer.fingerprints.iter().flat_map(fingerprints));
    let groups = answer
        .groups
        .iter()
        .map(|group| (bare(&group.value), usage(&group.usage)));
    for (by, records) in [(String::new(), whole)].into_iter().chain(groups) {
        for record in records {
            let Record {
                section,
                key,
                row,
                value,
                ..
            } = &record;
            let [sessions, count, units, outside] = [
                record.sessions,
                record.count,
                record.units,
                record.runs_outside,
            ]
            .map(|number| number.map(|number| number.to_string()).unwrap_or_default());
            let share = record
                .share
                .map(|share| format!("{share:.6}"))
                .unwrap_or_default();
            write(
                [section, key, row, value, &sessions, &share, &count],
                [&units, &outside],
                &by,
            )?;
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

fn about(answer: &FleetAnswer) -> Vec<Record<'_>> {
    let one = |text: &dyn ToString| vec![text.to_string()];
    let any = |text: &Option<String>| Vec::from_iter(text.clone());
    let facts = [
        ("app", one(&answer.app)),
        ("note", any(&answer.note)),
        ("where", answer.conditions.clone()),
        ("since", any(&answer.since)),
        ("until", any(&answer.until)),
        ("by", any(&answer.by)),
        ("min_count", one(&answer.min_count)),
        ("bad_lines", one(&answer.bad_lines)),
        ("unread_files", one(&answer.unread_files)),
        ("unit", one(&answer.unit.name())),
        ("incomplete_since", any(&answer.incomplete_since)),
        ("remark", answer.remarks.clone()),
    ];
    let records = facts.into_iter().flat_map(|(key, texts)| {
        texts
            .into_iter()
            .map(move |text| Record::new("about", key, "value", &text))
    });
    records.collect()
}

fn usage(usage: &Usage) -> Vec<Record<'_>> {
    let total = |(name, count)| Record::new("totals", name, "total", "").counting(count);
    let mut records = Vec::from_iter(usage.totals.named().map(total));
    if usage.events_dropped_dominated {
        records.push(Record::new("totals", "events_dropped", "dominated", ""));
    }
    for activity in &usage.days {
        let (row, day) = ("value", &activity.day);
        records.extend([
            Record::new("days", "sessions", row, day).counting(activity.sessions),
            Record::new("days", "deployments", row, day).counting(activity.deployments),
        ]);
    }
    for one in &usage.installs {
        let record = |key, row| Record::new(one.of, key, row, &one.period);
        records.extend([
            record("installs", "value").counting(one.installs),
            record("new_installs", "value").counting(one.new),
            record("returning_installs", "value").counting(one.installs - one.new),
        ]);
        records.extend(one.incomplete.then(|| record("installs", "incomplete")));
    }
    records.extend(usage.keys.iter().flat_map(distribution));
    let unused = usage.unused_keys.iter();
    records.extend(unused.map(|key| Record::new("config", key, "unused_key", "")));
    records
}

fn last_release(release: &LastRelease) -> Vec<Record<'_>> {
    let mut records = Vec::new();
    for failure in &release.failures {
        let record =
            |row, value: &str| Record::new("last_release", failure.description, row, value);
        for (at, version) in release.versions.iter().enumerate() {
            let units = failure.units.map(|units| (release.unit.name(), units[at]));
            let ratios = [("runs", failure.runs[at])].into_iter().chain(units);
            records.extend(ratios.map(|(row, ratio)| {
                record(row, version)
                    .counting(ratio.count)
                    .sharing(ratio.share)
            }));
        }
        let flags = [
            ("rose", failure.rose),
            ("rose_outside", failure.rose_outside),
        ];
        let flags = flags.into_iter().filter(|(_, is_set)| *is_set);
        records.extend(flags.map(|(row, _)| record(row, &release.versions[1])));
    }
    records
}

fn changes(comparison: &Comparison) -> impl Iterator<Item = Record<'_>> {
    comparison.moves.iter().flat_map(|one| {
        let record = |row| Record::new("changes", &one.key, row, &bare(&one.value));
        [("before", one.before), ("after", one.after)]
            .map(|(row, share)| record(row).sharing(share))
    })
}

fn crashes(answer: &FleetAnswer) -> Vec<Record<'_>> {
    let outcomes = answer.failed_runs.iter();
    let outcomes = outcomes.map(|one| ("failed_runs", &one.outcome, "", &one.affected));
    let sites = answer.panic_sites.iter();
    let sites = sites.map(|one| ("panic_sites", &one.site, &*one.version, &one.affected));
    let mut records = Vec::new();
    for (section, key, version, affected) in outcomes.chain(sites) {
        let mut add = |row, value: &str, ratio: Ratio| {
            let record = Record::new(section, key, row, value);
            records.push(record.counting(ratio.count).sharing(ratio.share));
        };
        add("runs", version, affected.runs);
        for cause in &affected.causes {
            let name = cause.scope() + &cause.value.in_words();
            add("failed", &name, cause.failed);
            add("others", &name, cause.others);
        }
    }
    records
}

fn survey(survey: &Survey) -> Vec<Record<'_>> {
    let mut records = vec![Record::new("about", "remark", "value", &survey.in_words())];
    for question in &survey.questions {
        let record = |row, value| Record::new("survey", &question.key, row, value);
        records.push(record("total", "").counting(question.answers));
        records.extend(question.too_few.then(|| record("too_few", "")));
        for one in &question.values {
            let rows = [("value", one.share), ("low", one.low), ("high", one.high)];
            records.extend(rows.map(|(row, share)| record(row, &one.value).sharing(share)));
        }
    }
    records
}

fn fingerprints(found: &Fingerprints) -> Vec<Record<'_>> {
    let record = |key, row, count| Record::new("fingerprints", key, row, "").counting(count);
    let mut records = vec![
        Record::new("about", "remark", "value", &found.in_words()),
        record("", "total", found.total),
        record("", "unique", found.unique).sharing(found.share),
    ];
    let dropped = found.dropped.iter();
    records.extend(dropped.map(|one| record(&one.key, "dropped", one.unique).sharing(one.share)));
    records
}

fn distribution(key: &Distribution) -> Vec<Record<'_>> {
    let record = |row: &str, value: &str| Record::new(key.section.name(), &key.key, row, value);
    if key.section == Section::Overridden {
        return overridden(key);
    }
    let mut records = vec![Record {
        count: key.count,
        sessions: Some(key.sessions),
        units: key.units,
        ..record("total", "")
    }];
    let mut rates = Vec::new();
    let mut add = |row: &str, value: &str, share: Share| {
        records.push(Record {
            sessions: Some(share.sessions),
            share: Some(share.share),
            count: share.count,
            units: share.units,
            runs_outside: share.runs_outside,
            ..record(row, value)
        });
        let name = if row == "value" { value } else { row };
        rates.extend(share.rate.map(|rate| record("rate", name).sharing(rate)));
        records.extend(share.dominated.then(|| record("dominated", value)));
    };
    for named in &key.values {
        match &named.value {
            Value::Null => add("null", "", named.share),
            value => add("value", &bare(value), named.share),
        }
    }
    key.other
        .into_iter()
        .for_each(|share| add("other", "", share));
    key.excluded
        .into_iter()
        .for_each(|share| add("excluded", "", share));
    records.extend(rates);
    records.extend(
        key.unused
            .iter()
            .map(|value| record("unused", &bare(value))),
    );
    records.extend(key.units.map(|_| record("unit", key.unit.name())));
    if let Some(sum) = &key.sum {
        records.push(record("sum", &bare(&sum.value)));
        records.extend(sum.week.as_ref().map(|week| record("week", week)));
        records.extend(sum.incomplete.then(|| record("incomplete", "")));
        records.extend(sum.dominated.then(|| record("dominated", "")));
    }
    records.extend(key.quantiles.iter().map(|quantile| Record {
        sessions: key.quantiles_of.filter(|_| key.units.is_none()),
        units: key.quantiles_of.filter(|_| key.units.is_some()),
        ..record(&format!("p{}", quantile.percent), &number(quantile.value))
    }));
    records
}

/// Each config key has a row of its own.
fn overridden(keys: &Distribution) -> Vec<Record<'_>> {
    let records = keys.values.iter().map(|named| Record {
        sessions: Some(named.share.sessions),
        share: Some(named.share.share),
        units: named.share.units,
        runs_outside: named.share.runs_outside,
        ..Record::new(
            "overridden",
            named.value.as_str().unwrap_or_default(),
            "total",
            "",
        )
    });
    records.collect()
}

/// A spreadsheet would run text that starts like a formula, unless an apostrophe comes first.
/// Some spreadsheets split cells at semicolons, so the text after each one is guarded too.
fn inert(text: &str) -> String {
    let guard = |text: &str| {
        let is_number = text.parse().is_ok_and(f64::is_finite);
        let is_formula = text
            .trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@']);
        format!("{}{text}", if is_formula && !is_number { "'" } else { "" })
    };
    Vec::from_iter(line(text).split(';').map(guard)).join(";")
}
