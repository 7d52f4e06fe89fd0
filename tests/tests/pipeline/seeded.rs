//! Thousands of runs with kills, outages, refusals and upgrades, against what the runs really did.
//!
//! `FUZZ_ROUNDS=1000` plays that many installs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;
use telemetry_core::__simulation::Response;
use telemetry_core::Outcome;
use telemetry_tests::install::Event;

use crate::site::*;

const RUNS: usize = 150;
const WEEK_S: i64 = 7 * DAY_S;

#[derive(Default)]
struct Truth {
    runs: u64,
    /// The searches that were recorded over a minute before any kill, and the others.
    searches: [u64; 2],
    /// Each week, with the names of the marks that are due in it.
    marks: BTreeSet<(i64, String)>,
}

struct Play {
    site: Site,
    random: Rng,
    truth: Truth,
}

/// A run that is going on, and since when its values are among the truth.
struct Going {
    run: Run,
    started: i64,
    names: [String; 2],
}

impl Play {
    fn now(&self) -> i64 {
        self.site.computer.now() as i64 - DAY_0
    }

    fn start(&mut self) -> Going {
        let backend = self.random.choice(["triton", "flashinfer"]).unwrap();
        let version = if self.site.release.contains("patch") {
            "1.0.1"
        } else {
            "1.0.0"
        };
        self.truth.runs += 1;
        Going {
            run: self.site.start_with(&config(backend)),
            started: self.now(),
            names: [backend.to_owned(), format!("{backend} {version}")],
        }
    }

    /// One that `may_be_lost` is in a group of its own.
    fn record(&mut self, going: &Going, may_be_lost: bool) {
        self.truth.searches[usize::from(may_be_lost)] += 1;
        going.run.record(&Event::Search {
            filtered: may_be_lost,
            succeeded: true,
            latency: Duration::from_millis(self.random.u64(1..1000)),
            hits: 1,
        });
    }

    /// A third of the runs are killed at some write or request of their last seconds.
    fn end(&mut self, mut going: Going) {
        let is_doomed = self.random.u8(..3) == 0;
        if is_doomed {
            going.run.kill_after(self.random.u64(..40));
        }
        self.record(&going, is_doomed);
        going
            .run
            .run_until(unix(self.now() + self.random.i64(0..3)));
        end(
            going.run,
            if self.random.bool() {
                Outcome::Ok
            } else {
                Outcome::Error
            },
        );
        for day in going.started / DAY_S..=self.now() / DAY_S {
            let names = going
                .names
                .iter()
                .cloned()
                .chain(["week".to_owned(), format!("day {day}")]);
            self.truth.marks.extend(names.map(|name| (day / 7, name)));
        }
    }

    /// Up to that long, and never into the minutes around midnight, where a kill blurs the truth.
    fn later(&mut self, most_s: i64) -> i64 {
        let time = self.now() + self.random.i64(70..most_s);
        match time % DAY_S {
            second @ ..120 => time + 120 - second,
            86_280.. => time + 240,
            _ => time,
        }
    }

    fn change_the_world(&mut self) {
        let mut server = self.site.server();
        if self.random.u8(..8) == 0 {
            let failures = [
                Response::None,
                Response::Status(403),
                Response::Status(503),
                Response::RetryAfter(429, 20_000),
            ];
            server.answer = self
                .random
                .choice(failures)
                .filter(|_| self.random.bool())
                .unwrap_or(ONLINE);
            server.stores_anyway = self.random.bool();
        }
        server.invalid = (self.random.u8(..100) == 0).then_some("flashinfer");
        drop(server);
        if self.random.u8(..40) == 0 {
            let releases = match self.site.release.contains("daily") {
                true => ["daily", "daily patch wider"],
                false => ["", "patch wider"],
            };
            self.site.release = self.random.choice(releases).unwrap();
        }
    }

    fn live(&mut self) {
        let (is_tool, mut server) = (self.site.release.contains("daily"), None::<Going>);
        for _ in 0..RUNS {
            self.change_the_world();
            let most_s = self
                .random
                .choice([100, 100, 5000, 30_000, DAY_S * 2])
                .unwrap();
            let time = self.later(most_s);
            if let Some(going) = &mut server {
                going.run.run_until(unix(time));
            }
            self.site.at(time);
            let going = self.start();
            match server.take() {
                None if !is_tool && self.random.u8(..4) == 0 => server = Some(going),
                Some(old) if self.random.bool() => {
                    self.end(going);
                    self.end(old);
                }
                old => {
                    self.end(going);
                    server = old;
                }
            }
            if let Some(going) = &server {
                self.record(going, false);
            }
        }
        if let Some(mut going) = server {
            going.run.run_until(unix(self.later(1000)));
            self.end(going);
        }
        let mut server = self.site.server();
        (server.answer, server.invalid) = (ONLINE, None);
        drop(server);
        assert!(self.site.upload());
    }
}

fn week(report: &Value) -> i64 {
    (report["time"].as_i64().unwrap() - DAY_0).div_euclid(WEEK_S)
}

/// How often each mark has arrived.
fn arrived_marks(reports: &[Value]) -> BTreeMap<(i64, String), u64> {
    let mut marks = BTreeMap::new();
    for report in reports {
        let mut add = |name: String| *marks.entry((week(report), name)).or_default() += 1;
        for word in report["first"].as_array().into_iter().flatten() {
            match word.as_str().unwrap() {
                "day" => add(format!(
                    "day {}",
                    (report["time"].as_i64().unwrap() - DAY_0) / DAY_S
                )),
                "week" => add("week".to_owned()),
                _ => {}
            }
        }
        for mark in report["marks"]["config"]["backend"]
            .as_array()
            .into_iter()
            .flatten()
        {
            let (Some(value), version) = (mark[0].as_str(), report["version"].as_str().unwrap())
            else {
                continue;
            };
            for (place, name) in [(1, value.to_owned()), (2, format!("{value} {version}"))] {
                if mark[place].is_u64() {
                    add(name);
                }
            }
        }
    }
    marks
}

fn searches(reports: &[Value], filtered: bool) -> u64 {
    let tallies = reports
        .iter()
        .flat_map(|report| report["tallies"].as_array().unwrap());
    let group = tallies.filter(|tally| tally["by"]["filtered"] == filtered);
    group.filter_map(|tally| tally["count"].as_u64()).sum()
}

/// Gives the runs that were lost, and the reports that were refused.
fn play(seed: u64) -> (u64, usize) {
    let mut site = Site::new(["", "", "daily"][seed as usize % 3], seed);
    site.at(noon(-1)).run();
    site.upload();
    site.received();
    site.computer.can_upload = seed.is_multiple_of(2);
    site.at(noon(0));
    let mut play = Play {
        site,
        random: Rng::with_seed(seed),
        truth: Truth::default(),
    };
    play.live();

    let (truth, refused) = (play.truth, play.site.server().refused.clone());
    let arrived = play.site.received();
    // A kill can come before a refused report is deleted, and the server may take it later.
    let mut refused = stored(refused.iter().map(String::as_str));
    refused.retain(|report| !arrived.contains(report));
    let all = [&arrived[..], &refused[..]].concat();

    let outcomes = runs(&all);
    let count = |outcome: &str| outcome.split_once('=').unwrap().1.parse::<u64>().unwrap();
    assert_eq!(
        outcomes.split(' ').map(count).sum::<u64>(),
        truth.runs,
        "seed {seed}"
    );
    assert_eq!(searches(&all, false), truth.searches[0], "seed {seed}");
    assert!(searches(&all, true) <= truth.searches[1], "seed {seed}");

    let marks = arrived_marks(&arrived);
    for (mark, times) in &marks {
        assert!(
            *times == 1 && truth.marks.contains(mark),
            "seed {seed}: {mark:?} came {times} times"
        );
    }
    // A refused report's marks come back, but only a later run in that week can set them again.
    let missing = truth.marks.iter().filter(|mark| !marks.contains_key(mark));
    let given_up = arrived_marks(&refused);
    assert_eq!(
        Vec::from_iter(missing.filter(|mark| !given_up.contains_key(mark))),
        Vec::<&(_, _)>::new(),
        "seed {seed}"
    );
    assert_eq!(
        arrived
            .iter()
            .filter(|report| report["age"] == "new")
            .count(),
        1,
        "seed {seed}"
    );
    let lost = outcomes
        .split(' ')
        .filter(|outcome| outcome.starts_with("lost"));
    (lost.map(count).sum(), refused.len())
}

#[test]
fn fuzz_every_run_mark_and_tally_arrives_exactly_once() {
    let installs =
        std::env::var("FUZZ_ROUNDS").map_or(18, |rounds| rounds.parse::<u64>().unwrap().min(1000));
    let (lost, refused): (Vec<u64>, Vec<usize>) = (0..installs).map(play).unzip();
    assert!(
        lost.iter().sum::<u64>() > 50 && refused.iter().sum::<usize>() > 0,
        "{lost:?} {refused:?}"
    );
}
