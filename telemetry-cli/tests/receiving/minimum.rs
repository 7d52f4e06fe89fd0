//! Random fleets under random options: nothing is named that too few deployments or installs have.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry};

use crate::host::{Place, parse};
use crate::report::{FORMATS, without_declared};

/// No count, share or rounded quantile of these fleets is such a number.
const MARKS: std::ops::Range<u32> = 61_101..61_265;
/// A Monday.
const FIRST_WEEK: u32 = 1_772_409_600;
const WEEKS: [&str; 3] = ["2026-W10", "2026-W11", "2026-W12"];

#[derive(Default, Telemetry)]
#[telemetry(all)]
struct Config {
    gpus: u32,
    #[telemetry]
    sizes: Vec<u32>,
}

#[derive(Telemetry)]
enum Event {
    Loaded {
        #[telemetry]
        layers: u32,
    },
    #[telemetry(tally)]
    Search {
        #[telemetry(by, allow = [61161, 61162, 61163, 61164])]
        route: u32,
        #[telemetry(allow = [61176, 61177, 61178, 61179])]
        status: u32,
        #[telemetry(max)]
        hits: u32,
    },
    #[telemetry(snapshot)]
    Index {
        #[telemetry(by, allow = [61206, 61207, 61208, 61209])]
        kind: u32,
        #[telemetry(sum)]
        documents: u32,
    },
}

const APP: App<Config, Event> = App::new("acme", "1.0.0")
    .defaults(|| Some(Config::default()))
    .phases(&["p61221", "p61222", "p61223", "p61224"]);

/// Each part has marks of its own: some common, most rare.
#[derive(Clone)]
struct Session {
    deployment: u32,
    week: u32,
    /// If it is its install's first of the week.
    age: Option<&'static str>,
    gpus: u32,
    sizes: Vec<u32>,
    version: u32,
    /// Layers, route, status, hits, kind, phase and documents, which are mostly none.
    others: [u32; 7],
}

impl Session {
    fn random(rng: &mut Rng, deployment: u32) -> Self {
        let mut mark =
            |part: u32, values: f64| MARKS.start + part * 15 + (rng.f64().powi(3) * values) as u32;
        let (gpus, sizes, version) = (mark(0, 14.0), [mark(1, 14.0), mark(1, 14.0)], mark(3, 14.0));
        let mut others = [
            (2, 14.0),
            (4, 4.0),
            (5, 4.0),
            (6, 14.0),
            (7, 4.0),
            (8, 4.0),
            (9, 14.0),
        ]
        .map(|(part, values)| mark(part, values));
        others[6] *= u32::from(rng.u8(..12) == 0);
        Self {
            deployment,
            week: rng.u32(..3),
            age: rng
                .choice([None, Some("new"), Some("<4w"), Some("older"), Some("older")])
                .unwrap(),
            gpus,
            sizes: sizes[rng.usize(..=2)..].to_vec(),
            version,
            others,
        }
    }

    fn reports(&self) -> Vec<Value> {
        let [layers, route, status, hits, kind, phase, documents] = self.others;
        let builder = APP
            .reporter()
            .before_report(move |handle| handle.record(&Event::Index { kind, documents }));
        let reporter = TestReporter::from_builder(
            builder,
            &Config {
                gpus: self.gpus,
                sizes: self.sizes.clone(),
            },
        );
        reporter.record(&Event::Loaded { layers });
        reporter.record(&Event::Search {
            route,
            status,
            hits,
        });
        reporter.phase(&format!("p{phase}"));
        let mut reports = parse(reporter.stop());
        if let Some(age) = self.age {
            (reports[0]["first"], reports[0]["age"]) = (json!(["week"]), json!(age));
        }
        for report in &mut reports {
            report["deployment"] = json!(format!("{:032x}", self.deployment));
            report["time"] = json!(FIRST_WEEK + self.week * 7 * 86_400);
            report["version"] = json!(format!("1.0.0-v{}", self.version));
        }
        reports
    }

    fn has(&self, mark: u32) -> bool {
        [self.gpus, self.version]
            .iter()
            .chain(&self.sizes)
            .chain(&self.others)
            .any(|own| *own == mark)
    }

    /// Whether it is in the group of this value of `--by`.
    fn is_in(&self, group: &str) -> bool {
        WEEKS[self.week as usize] == group
            || (group == "[]" && self.sizes.is_empty())
            || self.age == Some(group)
            || marks(group).iter().any(|mark| self.has(*mark))
    }
}

/// Options, and the sessions that they select.
type Selection<'a> = (String, &'a dyn Fn(&Session) -> bool);

fn marks(text: &str) -> BTreeSet<u32> {
    let numbers = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    let numbers = numbers.filter_map(|number| number.trim_end_matches(".0").parse().ok());
    numbers.filter(|number| MARKS.contains(number)).collect()
}

/// Each text that stands between `start` and the next `end`.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start)
        .skip(1)
        .map(move |rest| rest.split(end).next().unwrap())
}

/// The parts of an answer, each with the value of `--by` or the week or release that it is of.
fn parts(format: &str, out: &str) -> Vec<(Option<String>, String)> {
    let mut parts = vec![(None, out.to_owned())];
    if format == "json" {
        let answer: Value = serde_json::from_str(out).unwrap();
        for group in answer["groups"].as_array().into_iter().flatten() {
            let name = group["value"].to_string().replace('"', "");
            parts.push((Some(name), group.to_string()));
        }
    }
    for (axis, series) in [
        ("data-weeks=\"", "data-w=\""),
        ("data-releases=\"", "data-r=\""),
    ] {
        let names = between(out, axis, "\"").next().unwrap_or_default();
        for row in between(out, "<tr ", "</th>") {
            let shares = between(row, series, "\"").flat_map(|shares| shares.split(','));
            let shown = names
                .split(',')
                .zip(shares)
                .filter(|(_, share)| !share.is_empty());
            parts.extend(shown.map(|(name, _)| (Some(name.to_owned()), row.to_owned())));
        }
    }
    parts
}

#[test]
fn nothing_under_the_minimum_is_in_any_format() {
    let (mut named, mut named_in_groups, mut hidden) = (0, 0, 0);
    for seed in 0..42 {
        let rng = &mut Rng::with_seed(seed);
        let mut fleet = Vec::new();
        for deployment in 0..rng.u32(10..60) {
            let first = Session::random(rng, deployment);
            // A restart is no further install.
            let again = Session {
                age: None,
                ..first.clone()
            };
            fleet.push(first);
            fleet.extend(vec![again; rng.choice([0, 0, 0, 5]).unwrap()]);
            fleet.extend(rng.bool().then(|| Session::random(rng, deployment)));
        }
        let place = Place::new();
        let lines = place.remembering(&APP);
        place.write(
            "a.jsonl",
            lines(Vec::from_iter(fleet.iter().flat_map(Session::reports))),
        );

        let minimum = rng.usize(2..6);
        let unit = rng
            .choice(["sessions", "deployments", "installs", "installs"])
            .unwrap();
        let by = [
            "",
            " --by week",
            "",
            " --by version",
            " --by gpus",
            " --by sizes",
            " --by age",
        ][seed as usize % 7];
        let (gpus, item) = (MARKS.start, MARKS.start + 15);
        let selections: [Selection; 5] = [
            (String::new(), &|_| true),
            (format!(" --where gpus!={gpus}"), &|one| one.gpus != gpus),
            (format!(" --where gpus<={gpus}"), &|one| one.gpus <= gpus),
            (format!(" --where sizes={item}"), &|one| one.has(item)),
            (" --since 2026-03-09".to_owned(), &|one| one.week > 0),
        ];
        let (selection, selects) = &selections[seed as usize % 5];
        fleet.retain(selects);
        let peers = |mark: u32, group: &Option<String>| {
            let is_member = |one: &&Session| group.as_ref().is_none_or(|group| one.is_in(group));
            let holders = fleet.iter().filter(is_member).filter(|one| one.has(mark));
            let is_returning = |one: &&Session| one.age.is_some_and(|age| age != "new");
            let deployments = BTreeSet::from_iter(holders.clone().map(|one| one.deployment));
            // For what is counted over all sessions, an install stands for its deployment.
            let is_by_unit = [0, 1, 3, 7, 9].contains(&((mark - MARKS.start) / 15));
            let in_week = |week| {
                let returning = fleet
                    .iter()
                    .filter(is_member)
                    .filter(is_returning)
                    .filter(|one| one.week == week);
                match is_by_unit {
                    true => returning.filter(|one| one.has(mark)).count(),
                    false => BTreeSet::from_iter(returning.map(|one| one.deployment))
                        .intersection(&deployments)
                        .count(),
                }
            };
            match unit {
                "installs" => (0..3).map(in_week).max().unwrap(),
                _ => deployments.len(),
            }
        };
        hidden += MARKS
            .filter(|mark| (1..minimum).contains(&peers(*mark, &None)))
            .count();

        for format in FORMATS {
            let options =
                format!("--format {format} --min-count {minimum} --unit {unit}{by}{selection}");
            let ran = place.run(&format!("report a.jsonl {options}"));
            assert_eq!(ran.code, 0, "{}", ran.err);
            for (group, text) in parts(format, &without_declared(&ran.out)) {
                // An answer repeats its own conditions.
                for mark in marks(&text).difference(&marks(selection)) {
                    assert!(
                        peers(*mark, &group) >= minimum,
                        "seed {seed}: {mark} in {group:?}, {options}"
                    );
                    *if group.is_some() {
                        &mut named_in_groups
                    } else {
                        &mut named
                    } += 1;
                }
            }
        }
    }
    assert!(
        named.min(named_in_groups).min(hidden) > 200,
        "{named} {named_in_groups} {hidden}"
    );
}
