//! `telemetry report` on a fleet that ran the real reporter, beside what its installs did.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{demo, demo_with, on_demo, stdout};

const DAY: u64 = 86_400;
/// 2026-03-01, the last day of week 9.
const START: u64 = 1_772_323_200;

/// A line of `truth.jsonl`.
#[derive(Deserialize)]
struct Run {
    install: Option<u64>,
    version: String,
    role: Value,
    entry: String,
    /// As the user wrote it.
    config: Value,
    system: String,
    start: u64,
    end: u64,
    ending: Option<String>,
    panics: Vec<u64>,
    requests: Vec<Request>,
    loaded: Option<u64>,
}

#[derive(Deserialize)]
struct Request {
    time: u64,
    succeeded: bool,
    latency_ms: u64,
    output_tokens: u64,
}

/// A section, a key, and a value as JSON.
type Fact = (String, String, String);
/// In place of a value: having the key at all.
const ANY: &str = "any";
const EXCLUDED: &str = "excluded";

fn day(time: u64) -> u64 {
    (time - START) / DAY
}

fn week(time: u64) -> String {
    format!("2026-W{:02}", 9 + day(time).div_ceil(7))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], |items| items)
}

/// What the demo's manifest makes of a config, worked out without the library.
fn flatten(key: &str, value: &Value, all: &mut BTreeMap<String, Value>) {
    let named = |value: &Value, other: &str| {
        if value == "a plug-in" {
            json!(other)
        } else {
            value.clone()
        }
    };
    let reported = match (key, value) {
        ("attention_backend", _) => named(value, EXCLUDED),
        ("model.architecture", _) => named(value, "other"),
        ("server.tool_parsers", _) => list(value)
            .iter()
            .map(|name| named(name, "custom"))
            .collect(),
        ("server.api_key", _) => json!(!value.is_null()),
        ("kv_cache.offload.cpu.bytes", _) => match value.as_u64().unwrap() >> 30 {
            ..16 => json!("<17179869184"),
            16..128 => json!("17179869184..137438953472"),
            _ => json!(">=137438953472"),
        },
        (_, Value::Object(members)) => {
            for (name, inner) in members {
                let inner_key = format!("{key}.{name}");
                if ["speculative", "kv_cache.offload"].contains(&key) {
                    all.insert(key.to_owned(), json!(name));
                }
                flatten(inner_key.trim_start_matches('.'), inner, all);
            }
            return;
        }
        _ => value.clone(),
    };
    all.insert(key.to_owned(), reported);
}

impl Run {
    fn days(&self) -> impl Iterator<Item = u64> {
        (day(self.start)..=day(self.end)).map(|day| START + day * DAY)
    }

    /// What holds as long as it runs.
    fn settings(&self) -> Vec<(&'static str, String, Value)> {
        let defaults = json!({
            "attention_backend": "auto", "cuda_graph_sizes": [1, 2, 4, 8], "enforce_eager": false,
            "kv_cache.dtype": "auto", "kv_cache.gpu_memory_utilization": 0.9, "kv_cache.offload": "nowhere",
            "kv_cache.prefix_caching": true, "model.architecture": "llama", "model.quantization": null,
            "pipeline_parallel": 1, "scheduler.max_batched_tokens": 8192, "scheduler.policy": "fcfs",
            "scheduler.max_num_seqs": if self.version == "0.3.0" { 512 } else { 256 },
            "server.api_key": false, "server.cors": false, "server.tool_parsers": [], "speculative": null,
            "tensor_parallel": 1,
        });
        let mut config = BTreeMap::new();
        flatten("", &self.config, &mut config);
        let mut all = vec![
            ("session", "version".to_owned(), json!(self.version)),
            ("session", "role".to_owned(), self.role.clone()),
            ("session", "entry".to_owned(), json!(self.entry)),
            (
                "features",
                "attention".to_owned(),
                config["attention_backend"].clone(),
            ),
        ];
        for (key, value) in config {
            if defaults.get(&key).is_some_and(|default| *default != value) {
                all.push(("overridden", "keys".to_owned(), json!(key)));
            }
            match value {
                Value::Array(items) if items.is_empty() => all.push(("items", key, json!([]))),
                Value::Array(items) => {
                    all.extend(items.into_iter().map(|item| ("items", key.clone(), item)))
                }
                value => all.push(("config", key, value)),
            }
        }
        let system: BTreeMap<String, Value> = serde_json::from_str(&self.system).unwrap();
        all.extend(
            system
                .into_iter()
                .map(|(key, value)| ("system", key, value)),
        );
        all
    }

    /// What it did, and when.
    fn deeds(&self) -> Vec<(u64, (&'static str, String, Value))> {
        let at = |time, section, key: &str, value| (time, (section, key.to_owned(), value));
        let mut all = Vec::from_iter(
            self.panics
                .iter()
                .map(|time| at(*time, "session", "panicked", json!(true))),
        );
        all.extend(
            self.ending
                .iter()
                .map(|ending| at(self.end, "session", "outcome", json!(ending))),
        );
        all.extend(
            self.loaded
                .map(|time| at(time, "events", "name", json!("model_loaded"))),
        );
        for Request {
            time, succeeded, ..
        } in &self.requests
        {
            all.push(at(*time, "events", "name", json!("request_finished")));
            all.push(at(
                *time,
                "events",
                "request_finished.succeeded",
                json!(succeeded),
            ));
        }
        all
    }
}

/// The group that a run is in at a time, if it is selected.
type Groups = fn(&Run, u64) -> Option<String>;
const WHOLE: Groups = |_, _| Some(String::new());
const BY_WEEK: Groups = |_, time| Some(week(time));
const BY_VERSION: Groups = |run, _| Some(run.version.clone());

/// For each group and fact, the install-weeks or the setup-weeks that had it.
fn holders(runs: &[Run], groups: Groups, unit: &str) -> BTreeMap<(String, Fact), u64> {
    let mut holders = BTreeMap::<_, BTreeSet<_>>::new();
    for run in runs.iter().filter(|run| run.install.is_some()) {
        let (settings, mondays) = (
            run.settings(),
            run.days().filter(|time| day(*time) % 7 == 1),
        );
        let times = [run.start].into_iter().chain(mondays);
        let facts = times.flat_map(|time| settings.iter().map(move |fact| (time, fact.clone())));
        let deeds = run
            .deeds()
            .into_iter()
            .filter(|(_, (_, key, _))| unit == "installs" || key == "outcome");
        let setup = (unit == "setups")
            .then(|| json!([run.version, run.role, run.entry, run.config]).to_string());
        for (time, (section, key, value)) in facts.chain(deeds) {
            let Some(group) = groups(run, time) else {
                continue;
            };
            let has_base = matches!(section, "config" | "features" | "items" | "system")
                && (unit == "installs" || value != EXCLUDED);
            for value in [value].into_iter().chain(has_base.then(|| json!(ANY))) {
                let fact = (section.to_owned(), key.clone(), value.to_string());
                holders.entry((group.clone(), fact)).or_default().insert((
                    run.install,
                    week(time),
                    setup.clone(),
                ));
            }
        }
    }
    holders
        .into_iter()
        .map(|(fact, all)| (fact, all.len() as u64))
        .collect()
}

fn runs(folder: &Path) -> Vec<Run> {
    let lines = fs::read_to_string(folder.join("truth.jsonl")).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The usage of each group, and the unit that the program chose.
fn answer(folder: &Path, options: &str) -> (BTreeMap<String, Value>, Value) {
    let mut report = on_demo(
        folder,
        &["report", "reports", "--format", "json", "--min-count", "1"],
    );
    let answer: Value = stdout(report.args(options.split_whitespace()))
        .parse()
        .unwrap();
    let group = |group: &Value| {
        (
            group["value"].to_string().replace('"', ""),
            group["usage"].clone(),
        )
    };
    let groups = match list(&answer["groups"]) {
        [] => [(String::new(), answer["usage"].clone())].into(),
        groups => groups.iter().map(group).collect(),
    };
    (groups, answer["unit"].clone())
}

/// One figure of each value, in each group.
fn figures(groups: &BTreeMap<String, Value>, figure: &str) -> BTreeMap<(String, Fact), u64> {
    let mut found = BTreeMap::new();
    for (group, usage) in groups {
        for key in list(&usage["keys"]) {
            let values = list(&key["values"])
                .iter()
                .map(|named| (named["value"].clone(), named));
            for (value, figures) in
                values.chain([(json!(ANY), key), (json!(EXCLUDED), &key["excluded"])])
            {
                let [section, name] =
                    ["section", "key"].map(|part| key[part].as_str().unwrap().to_owned());
                let count = figures[figure].as_u64().filter(|count| *count > 0);
                found.extend(
                    count.map(|count| ((group.clone(), (section, name, value.to_string())), count)),
                );
            }
        }
    }
    found
}

/// No figure is missing or wrong, and no value that the truth has is counted in a further group.
#[track_caller]
fn assert_same(
    mut found: BTreeMap<(String, Fact), u64>,
    truth: &BTreeMap<(String, Fact), u64>,
    question: &str,
) {
    let facts = BTreeSet::from_iter(truth.keys().map(|(_, fact)| fact));
    let keys = BTreeSet::from_iter(
        facts
            .iter()
            .filter(|fact| fact.0 == "config")
            .map(|fact| &fact.1),
    );
    let any = json!(ANY).to_string();
    found.retain(|(_, fact), _| {
        facts.contains(fact) || (fact.0 == "config" && keys.contains(&fact.1) && fact.2 != any)
    });
    let places = BTreeSet::from_iter(found.keys().chain(truth.keys()));
    let pairs = places
        .into_iter()
        .map(|place| (place, found.get(place), truth.get(place)));
    let wrong = Vec::from_iter(
        pairs
            .filter(|(_, found, truth)| found != truth)
            .map(|one| format!("{one:?}")),
    );
    assert!(
        wrong.is_empty(),
        "{question}: {} are wrong (found, true):\n{}",
        wrong.len(),
        wrong[..wrong.len().min(25)].join("\n")
    );
    assert!(truth.len() >= 5, "{question}");
}

fn assert_installs(folder: &Path, runs: &[Run]) {
    let questions: [(&str, &str, Groups); 6] = [
        ("", "installs", WHOLE),
        ("--by week", "installs", BY_WEEK),
        ("--by version", "installs", BY_VERSION),
        (
            "--where version=0.3.0 --by week",
            "installs",
            |run, time| (run.version == "0.3.0").then(|| week(time)),
        ),
        ("--by tensor_parallel", "setups", |run, _| {
            Some(run.config["tensor_parallel"].to_string())
        }),
        ("--where entry=bench --by week", "setups", |run, time| {
            (run.entry == "bench").then(|| week(time))
        }),
    ];
    for (options, unit, groups) in questions {
        let (found, chosen) = answer(folder, options);
        assert_eq!(chosen, unit, "{options}");
        assert_same(
            figures(&found, "units"),
            &holders(runs, groups, unit),
            options,
        );
    }
}

/// For each group, the runs with each outcome and the requests with each result.
fn occurrences(runs: &[Run], groups: Groups) -> BTreeMap<(String, Fact), u64> {
    let mut counts = BTreeMap::new();
    for run in runs {
        for (time, (section, key, value)) in run.deeds() {
            let fact = (section.to_owned(), key, value.to_string());
            *counts
                .entry((groups(run, time).unwrap(), fact))
                .or_default() += 1;
        }
    }
    counts
}

fn assert_runs(folder: &Path, runs: &[Run]) {
    for (options, groups) in [
        ("", WHOLE),
        ("--by week", BY_WEEK),
        ("--by version", BY_VERSION),
    ] {
        assert_same(
            figures(&answer(folder, options).0, "count"),
            &occurrences(runs, groups),
            options,
        );
    }
    let (whole, _) = answer(folder, "");
    let usage = &whole[""];
    let outside = Vec::from_iter(runs.iter().filter(|run| run.install.is_none()));
    assert_eq!(
        [&usage["totals"]["runs"], &usage["totals"]["runs_outside"]],
        [runs.len(), outside.len()]
    );

    let requests = || runs.iter().flat_map(|run| &run.requests);
    let key = |name| {
        list(&usage["keys"])
            .iter()
            .find(|key| key["key"] == name)
            .unwrap()
    };
    let tokens: u64 = requests().map(|request| request.output_tokens).sum();
    assert_eq!(
        key("request_finished.output_tokens.sum")["sum"]["value"],
        tokens
    );
    let mut latencies = Vec::from_iter(requests().map(|request| request.latency_ms));
    latencies.sort_unstable();
    let p99 = latencies[(latencies.len() * 99).div_ceil(100) - 1] as f64 / 1000.0;
    let found = key("request_finished.latency")["quantiles"][4]["value"]
        .as_f64()
        .unwrap();
    assert!((found / p99 - 1.0).abs() < 0.1, "{found} for {p99}");

    let mut periods = BTreeMap::<_, BTreeSet<_>>::new();
    for run in runs.iter().filter(|run| run.install.is_some()) {
        for time in run.days() {
            let date = match day(time) {
                day @ ..31 => format!("2026-03-{:02}", day + 1),
                day => format!("2026-04-{:02}", day - 30),
            };
            for period in [date[..7].to_owned(), week(time), date] {
                periods.entry(period).or_default().insert(run.install);
            }
        }
    }
    let truth = BTreeMap::from_iter(
        periods
            .iter()
            .map(|(period, installs)| (&**period, installs.len() as u64)),
    );
    let found = list(&usage["installs"]).iter().map(|one| {
        (
            one["period"].as_str().unwrap(),
            one["installs"].as_u64().unwrap(),
        )
    });
    assert_eq!(BTreeMap::from_iter(found), truth);
}

#[test]
fn every_count_of_installs_and_setups_is_the_truth() {
    let folder = TempDir::new().unwrap();
    demo(folder.path());
    let runs = runs(folder.path());
    assert!(BTreeSet::from_iter(runs.iter().map(|run| run.install)).len() > 200);
    assert_installs(folder.path(), &runs);
    let decode: Groups = |run, _| (run.role == "decode").then(String::new);
    let (found, _) = answer(folder.path(), "--where role=decode");
    assert_same(
        figures(&found, "units"),
        &holders(&runs, decode, "setups"),
        "decode",
    );
}

#[test]
fn runs_periods_and_tallies_are_the_truth() {
    let folder = TempDir::new().unwrap();
    demo(folder.path());
    let runs = runs(folder.path());
    assert_runs(folder.path(), &runs);

    let mut outside = BTreeMap::new();
    for run in runs.iter().filter(|run| run.install.is_none()) {
        for (section, key, value) in BTreeSet::from_iter(
            run.settings()
                .into_iter()
                .map(|(section, key, value)| (section, key, value.to_string())),
        ) {
            *outside
                .entry((String::new(), (section.to_owned(), key, value)))
                .or_default() += 1;
        }
    }
    assert_same(
        figures(&answer(folder.path(), "").0, "runs_outside"),
        &outside,
        "outside",
    );
}

#[test]
fn so_it_is_for_a_tool_that_reports_daily() {
    let folder = TempDir::new().unwrap();
    demo_with(folder.path(), "--daily --users 40 --surveyed 0");
    let runs = runs(folder.path());
    assert_installs(folder.path(), &runs);
    assert_runs(folder.path(), &runs);
}

/// The text between `start` and the next `end`, without its escapes.
fn between(html: &str, start: &str, end: &str) -> Option<String> {
    let (text, _) = html.split_once(start)?.1.split_once(end)?;
    Some(
        text.replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&quot;", "\""),
    )
}

#[test]
fn each_trend_on_the_page_is_the_truth() {
    let folder = TempDir::new().unwrap();
    demo(folder.path());
    let runs = runs(folder.path());
    let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
    let mut checked = BTreeSet::new();
    for (names, attribute, groups) in [
        ("data-weeks=\"", "data-w=\"", BY_WEEK),
        ("data-releases=\"", "data-r=\"", BY_VERSION),
    ] {
        let steps = between(&page, names, "\"").unwrap();
        let mut truth = holders(&runs, groups, "installs");
        // These lead with their rates.
        let mut rates = occurrences(&runs, groups);
        rates.retain(|(_, (_, key, _)), _| key == "outcome" || key.ends_with("succeeded"));
        truth.extend(rates);
        let keys = BTreeSet::from_iter(
            truth
                .keys()
                .map(|(_, (section, key, _))| (section.clone(), key.clone())),
        );
        for (section, key) in keys.into_iter().filter(|(_, key)| key != "panicked") {
            let html = page
                .split_once(&format!("<section class=\"keys\" id=\"{section}\""))
                .unwrap()
                .1;
            let mut cards = html.split("<article");
            let card = cards
                .find(|card| card.contains(&format!("<h3>{key}</h3>")))
                .expect(&key);
            let series = |value: &str| {
                let of_step = |step: &str| {
                    let spellings = [json!(value).to_string(), value.to_owned()];
                    spellings.into_iter().find_map(|value| {
                        truth.get(&(step.to_owned(), (section.clone(), key.clone(), value)))
                    })
                };
                Vec::from_iter(
                    steps
                        .split(',')
                        .map(|step| of_step(step).copied().unwrap_or(0)),
                )
            };
            let numbers = |text: String| {
                Vec::from_iter(
                    text.split(',')
                        .map(|pair| pair.split('/').next().unwrap().parse().unwrap_or(0)),
                )
            };
            if series(ANY).iter().any(|base| *base > 0) {
                assert_eq!(
                    numbers(between(card, names, "\"").unwrap()),
                    series(ANY),
                    "{key}"
                );
            }
            for row in card.split("<tr ").filter(|row| row.starts_with("data-w")) {
                let head = row
                    .split_once("<th")
                    .unwrap()
                    .1
                    .split("</th>")
                    .next()
                    .unwrap();
                let text = between(&format!("{head}<"), ">", "<").unwrap();
                let value = between(head, "title=\"", "\"").unwrap_or(text);
                let value = value.trim().trim_matches('"');
                // Only a report takes a snapshot, so the simulation cannot say when there was one.
                if value != "cache" {
                    assert_eq!(
                        numbers(between(row, attribute, "\"").unwrap()),
                        series(value),
                        "{key} = {value}"
                    );
                    checked.insert((section.clone(), key.clone(), value.to_owned()));
                }
            }
        }
    }
    assert!(checked.len() > 100, "{checked:?}");
}
