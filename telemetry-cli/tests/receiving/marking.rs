//! A plain model of the marks that an install sets, to write reports of version 3.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

/// 2026-03-02, the Monday of week 10.
pub(crate) const MONDAY: u32 = 1_772_409_600;
pub(crate) const DAY: u32 = 86_400;

/// It takes all its days to be of one month.
#[derive(Default)]
pub(crate) struct Install {
    days: BTreeSet<u64>,
    /// For each week and key, the values so far.
    marked: BTreeMap<(u64, String), Vec<Value>>,
}

impl Install {
    /// Marks the reports of one session, which must come in the order of time.
    pub(crate) fn run(&mut self, mut reports: Vec<Value>) -> Vec<Value> {
        let (mut configured, mut panics) = (Value::Null, 0);
        for report in &mut reports {
            if report.get("config").is_some() {
                configured = report.clone();
            }
            for key in ["config", "meta", "features", "system", "overridden"] {
                if let Some(part) = configured.get(key) {
                    report[key] = part.clone();
                }
            }
            let before = std::mem::replace(&mut panics, report["panics"].as_u64().unwrap_or(0));
            self.mark(report, panics > before);
        }
        reports
    }

    fn rank(&mut self, week: u64, key: String, value: &Value) -> Option<usize> {
        let values = self.marked.entry((week, key)).or_default();
        (!values.contains(value)).then(|| {
            values.push(value.clone());
            values.len() - 1
        })
    }

    fn mark(&mut self, report: &mut Value, has_panicked: bool) {
        let day = report["time"].as_u64().unwrap() / u64::from(DAY);
        let (week, is_new) = ((day + 3) / 7, self.days.is_empty());
        let is_first = self.rank(week, "week".into(), &Value::Null).is_some();
        let periods = [
            ("day", self.days.insert(day)),
            ("week", is_first),
            ("month", is_new),
        ];
        let first = Vec::from_iter(periods.iter().filter(|one| one.1).map(|one| one.0));
        if !first.is_empty() {
            report["first"] = json!(first);
        }
        if is_first {
            report["age"] = json!(if is_new { "new" } else { "<4w" });
        }
        let mut marks = json!({});
        for (section, key, value) in values(report, has_panicked) {
            let names = [Value::Null, report["version"].clone()];
            let [in_week, in_version] =
                names.map(|version| self.rank(week, format!("{section} {key} {version}"), &value));
            if in_week.or(in_version).is_some() {
                let list = &mut marks[section][key];
                let mut all = list.as_array().cloned().unwrap_or_default();
                all.push(json!([value, in_week, in_version]));
                *list = all.into();
            }
        }
        report["marks"] = marks;
        let setup = json!(["version", "role", "entry", "config"].map(|key| &report[key]));
        if let Some(before) = self.rank(week, "setups".into(), &setup) {
            report["setup"] = json!(before);
        }
        let mut new = Vec::from_iter(
            telemetry_format::report::OUTCOMES
                .iter()
                .map(|one| json!(one)),
        );
        new.retain(|outcome| {
            outcomes(report).contains(outcome)
                && self.rank(week, setup.to_string(), outcome).is_some()
        });
        if !new.is_empty() {
            report["setup_outcomes"] = new.into();
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn outcomes(report: &Value) -> Vec<Value> {
    let ended = items(&report["runs"]).iter().chain([report]);
    Vec::from_iter(ended.filter_map(|one| one.get("outcome").cloned()))
}

/// Each with its section and key.
fn values(report: &Value, has_panicked: bool) -> Vec<(&'static str, String, Value)> {
    let mut all = Vec::new();
    let mut add =
        |section, key: &str, value: &Value| all.push((section, key.to_owned(), value.clone()));
    let object = |value: &Value| value.as_object().cloned().unwrap_or_else(Map::new);
    for section in ["config", "system"] {
        for (key, value) in object(&report[section]) {
            match items(&value) {
                [] => add(section, &key, &value),
                items => items.iter().for_each(|item| add(section, &key, item)),
            }
        }
    }
    for key in items(&report["meta"]["excluded_keys"]) {
        add("config", key.as_str().unwrap(), &json!({"excluded": true}));
    }
    for key in items(&report["overridden"]) {
        add("overridden", key.as_str().unwrap(), &json!(true));
    }
    for key in ["version", "role", "entry"] {
        add("run", key, &report[key]);
    }
    for outcome in outcomes(report) {
        add("run", "outcome", &outcome);
    }
    if has_panicked {
        add("run", "panicked", &json!(true));
    }
    let counted = items(&report["events"])
        .iter()
        .chain(items(&report["tallies"]));
    for one in counted.filter(|one| one["count"] != 0) {
        add("events", one["name"].as_str().unwrap(), &json!(true));
    }
    for tally in items(&report["tallies"]) {
        let name = |field: &str| format!("{}.{field}", tally["name"].as_str().unwrap());
        for (field, value) in object(&tally["by"]) {
            add("tallies", &name(&field), &value);
        }
        for (field, pairs) in object(&tally["fields"]) {
            let by_value = items(&pairs)
                .iter()
                .filter(|pair| pair[0].is_boolean() || pair[0].is_string());
            by_value.for_each(|pair| add("tallies", &name(&field), &pair[0]));
        }
    }
    all
}
