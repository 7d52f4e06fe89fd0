//! Tallies, snapshots and outcomes, from the reporter through `telemetry report`.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use telemetry_core::review::folder_of;
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Outcome, Telemetry};

use crate::figures::{assert_has, with};
use crate::host::{Draft, Place, assert_fits, lines, parse};
use crate::report::{key, usage};

#[derive(Clone, Copy, Telemetry)]
#[telemetry(rename_all = "snake_case")]
enum Event {
    #[telemetry(tally)]
    Search {
        #[telemetry(by, allow = ["a", "b"])]
        route: &'static str,
        #[telemetry]
        succeeded: bool,
        #[telemetry(histogram)]
        latency: Duration,
        #[telemetry(sum, max)]
        hits: u64,
        #[telemetry(sum, max)]
        score: f64,
    },
    #[telemetry(snapshot)]
    Index {
        #[telemetry]
        quantized: bool,
        #[telemetry(sum)]
        documents: i64,
    },
}

const APP: App<Draft, Event> = App::new("acme", "1.0.0")
    .phases(&["load", "serve"])
    .count_panics();

/// A session that sends a report after each of these lists, whose indexes are its snapshot.
fn session(reports: &[Vec<Event>], outcome: Outcome) -> Vec<Value> {
    let (indexes, queue) = mpsc::channel();
    let builder = APP
        .reporter()
        .before_report(move |handle| queue.try_iter().for_each(|index| handle.record(&index)));
    let mut reporter = TestReporter::from_builder(builder, &Draft { tokens: 1 });
    for (position, events) in reports.iter().enumerate() {
        if position > 0 {
            reporter.heartbeat();
        }
        for event in events {
            match event {
                Event::Search { .. } => reporter.record(event),
                Event::Index { .. } => indexes.send(*event).unwrap(),
            }
        }
    }
    reporter.phase("serve");
    reporter.finish(outcome);
    parse(reporter.stop())
}

fn place(reports: &[Value]) -> Place {
    let place = Place::new();
    place.write("new.json", &folder_of(&APP, &place.path("")).files[0].1);
    place.write("a.jsonl", lines(reports));
    place
}

fn random(rng: &mut Rng) -> Event {
    match rng.u8(..5) {
        0 => Event::Index {
            quantized: rng.bool(),
            documents: rng.i64(-9..1 << 54),
        },
        _ => Event::Search {
            route: if rng.bool() { "a" } else { "b" },
            succeeded: rng.u8(..10) > 0,
            latency: Duration::from_nanos(rng.u64(1..1 << 40) >> rng.u8(..30)),
            hits: rng.u64(..) >> rng.u8(8..64),
            score: rng.f64() * 100.0 - 20.0,
        },
    }
}

fn whole(value: &Value) -> i128 {
    value.to_string().trim_matches('"').parse().unwrap()
}

#[test]
fn every_count_sum_and_maximum_is_exact_and_quantiles_are_within_a_tenth() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let (mut reports, mut searches, mut indexes) =
            (Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for _ in 0..rng.u8(4..12) {
            let lists = Vec::from_iter(
                (0..rng.u8(1..5)).map(|_| Vec::from_iter((0..rng.u8(..60)).map(|_| random(rng)))),
            );
            reports.extend(session(&lists, Outcome::Ok));
            for (position, list) in lists.iter().enumerate() {
                for event in list {
                    match *event {
                        Event::Search {
                            route,
                            succeeded,
                            latency,
                            hits,
                            score,
                        } => {
                            searches
                                .entry(route)
                                .or_default()
                                .push((succeeded, latency, hits, score));
                        }
                        Event::Index {
                            quantized,
                            documents,
                        } if position + 1 == lists.len() => {
                            indexes.push((quantized, i128::from(documents)));
                        }
                        Event::Index { .. } => {}
                    }
                }
            }
        }
        reports.extend_from_within(..reports.len() / 3);
        rng.shuffle(&mut reports);
        let place = place(&reports);
        let usage = usage(&place, "--min-count 1");
        let figures = |name: &str| key(&usage, "events", name);
        let times = |name: &str, value: Value| {
            let mut values = figures(name)["values"].as_array().unwrap().iter();
            values
                .find(|named| named["value"] == value)
                .map_or(0, |named| whole(&named["count"]) as usize)
        };

        assert_eq!(
            times("name", json!("search")),
            searches.values().map(Vec::len).sum::<usize>()
        );
        for (route, mut all) in searches {
            let name = |field: &str| format!("search[route={route}].{field}");
            let largest = |field| {
                &figures(&name(field))["values"]
                    .as_array()
                    .unwrap()
                    .last()
                    .unwrap()["value"]
            };
            assert_eq!(times("search.route", json!(route)), all.len());
            assert_eq!(
                times(&name("succeeded"), json!(false)),
                all.iter().filter(|one| !one.0).count()
            );
            let hits = all.iter().map(|one| i128::from(one.2));
            assert_eq!(
                whole(&figures(&name("hits.sum"))["sum"]["value"]),
                hits.clone().sum::<i128>()
            );
            assert_eq!(Some(whole(largest("hits.max"))), hits.max());
            let scores = all.iter().map(|one| one.3);
            let sum = figures(&name("score.sum"))["sum"]["value"]
                .as_f64()
                .unwrap();
            assert!((sum / scores.clone().sum::<f64>() - 1.0).abs() < 1e-9);
            assert_eq!(largest("score.max").as_f64(), scores.reduce(f64::max));

            all.sort_by_key(|one| one.1);
            let quantiles = figures(&name("latency"))["quantiles"].as_array().unwrap();
            assert_eq!(quantiles.len(), 5);
            for at in quantiles {
                let exact = all[(all.len() * whole(&at["percent"]) as usize).div_ceil(100) - 1]
                    .1
                    .as_secs_f64();
                assert!(
                    (at["value"].as_f64().unwrap() - exact).abs() <= exact / 10.0,
                    "seed {seed}: {at}"
                );
            }
        }
        assert_eq!(
            times("index.quantized", json!(true)),
            indexes.iter().filter(|one| one.0).count()
        );
        let documents: i128 = indexes.iter().map(|one| one.1).sum();
        assert_eq!(
            whole(&figures("index.documents.sum")["sum"]["value"]),
            documents,
            "seed {seed}"
        );
        let answer = place.run("report a.jsonl --min-count 1 --format json").out;
        assert_fits("usage", [serde_json::from_str(&answer).unwrap()]);
    }
}

fn search(seconds: u64, hits: u64) -> Event {
    Event::Search {
        route: "a",
        succeeded: hits == 0,
        latency: Duration::from_secs(seconds),
        hits,
        score: 0.0,
    }
}

#[test]
fn a_rare_bucket_is_within_a_tenth_and_a_rate_leads() {
    let usual = (0..5).map(|_| session(&[vec![search(1, 0); 10]], Outcome::Ok));
    let odd = session(&[vec![search(5000, 31_337); 2]], Outcome::Ok);
    let place = place(&Vec::from_iter(usual.chain([odd])).concat());
    let rows = [
        "events,search[route=a].succeeded,total,,6,,52\n",
        "events,search[route=a].succeeded,value,false,1,0.166667,2\n",
        "events,search[route=a].hits.sum,sum,62674,,,\nevents,search[route=a].hits.sum,dominated,",
        "events,search[route=a].hits.max,p99,31337,",
        "events,search[route=a].latency,p50,1.09,",
        "events,search[route=a].latency,p99,5310,",
    ];
    assert_has(&place, "--format csv --min-count 1", &rows);
    assert_has(
        &place,
        "--min-count 1",
        &[
            " 2    3.8%  █                     in 1 sessions (16.7%)",
            "sum 62674, over half",
        ],
    );
    let rows = [
        "latency,p99,5310,",
        "hits.sum,sum,62674,",
        "hits.max,p99,31000,",
    ];
    assert_has(&place, "--format csv", &rows);
    assert_has(
        &place,
        "--format html",
        &["</th><td>3.8%</td><td>2</td><td>1</td>"],
    );
}

#[test]
fn a_snapshot_counts_by_unit_and_its_sum_is_of_one_week() {
    let index = |documents| {
        vec![
            Event::Index {
                quantized: true,
                documents
            };
            2
        ]
    };
    let at = |deployment: u32, minute: u32, reports: &[Vec<Event>]| {
        let reports = with(
            session(reports, Outcome::Ok),
            "deployment",
            format!("{deployment:032x}"),
        );
        with(reports, "time", 1_772_409_600 + minute * 60)
    };
    let mut panicked = at(1, 20_000, &[index(1), index(5), vec![]]);
    panicked[3]["tallies"] = json!([]);
    let sessions = [
        at(0, 0, &[index(1000)]),
        panicked,
        at(1, 20_001, &[index(7)]),
        at(2, 20_000, &[index(9), vec![]]),
    ];
    let place = place(&sessions.concat());
    let rows = [
        "events,index.quantized,value,true,3,0.750000,6\n",
        "documents.sum,sum,24,",
        "documents.sum,week,2026-W11,",
    ];
    assert_has(&place, "--format csv --min-count 1", &rows);
    let rows = [
        "events,index.quantized,value,true,3,0.666667,4,2\n",
        "documents.sum,sum,10,",
    ];
    assert_has(
        &place,
        "--format csv --min-count 1 --unit deployments",
        &rows,
    );
    assert_has(
        &place,
        "--format csv --min-count 1 --by week",
        &["documents.sum,sum,2000,,,,2026-W10"],
    );
}

#[test]
fn a_server_adds_to_the_latest_weeks_sum_once() {
    let index = vec![Event::Index {
        quantized: true,
        documents: 7,
    }];
    let mut reports = session(&[index.clone(), index], Outcome::Ok);
    for (report, week) in reports.iter_mut().zip(0..) {
        (report["first"], report["age"]) = (json!(["week"]), json!("older"));
        report["time"] = json!(1_772_409_600 + week * 7 * 86_400);
    }
    let place = Place::new();
    place.write("a.jsonl", place.in_version(2, &APP)(reports));
    let rows = [
        "events,index.quantized,value,true,1,1.000000,3,3,0\n",
        "documents.sum,sum,7,",
    ];
    assert_has(&place, "--format csv --min-count 1", &rows);
}

#[test]
fn outcomes_count_sessions_without_a_config_and_panics_count_once() {
    let mut survivor = session(&[vec![], vec![]], Outcome::Ok);
    (survivor[1]["panics"], survivor[2]["panics"]) = (json!(2), json!(3));
    survivor.reverse();
    let early = with(session(&[], Outcome::Error).split_off(1), "seq", 0);
    let running = session(&[], Outcome::Ok)[..1].to_vec();
    let place = place(&[survivor, with(early, "phase", "load"), running].concat());
    let rows = [
        "session,outcome,value,error,1,0.500000,1\n",
        "session,phase,value,load,1,0.500000,1\n",
        "session,panicked,value,true,1,0.333333,3\n",
    ];
    assert_has(&place, "--format csv --min-count 1", &rows);
    let rows = [
        "totals,sessions_with_config,total,,,,0\n",
        "session,phase,value,load,1,1.000000,1\n",
    ];
    assert_has(
        &place,
        "--format csv --min-count 1 --where outcome=Error",
        &rows,
    );
    assert!(
        place
            .run("report a.jsonl --where outcome=crash")
            .err
            .contains("terminated")
    );
}

#[test]
fn a_rate_is_of_all_occurrences_and_the_page_leads_with_the_most_frequent() {
    #[derive(Telemetry)]
    enum Upload {
        #[telemetry(tally, rename = "upload")]
        Done {
            #[telemetry(by, allow = ["a"])]
            route: &'static str,
            #[telemetry(allow = ["b", "c", "d", "e", "f", "ok"])]
            status: &'static str,
            #[telemetry(histogram)]
            latency: Duration,
        },
    }
    let app = App::<bool, Upload>::new("acme", "1.0.0");
    let session = |statuses: &[(&'static str, &'static str, usize)]| {
        let reporter = TestReporter::start(&app, &true);
        for &(route, status, times) in statuses {
            let latency = Duration::from_secs(1);
            (0..times).for_each(|_| {
                reporter.record(&Upload::Done {
                    route,
                    status,
                    latency,
                })
            });
        }
        parse(reporter.stop())
    };
    let rare = ["b", "c", "d", "e", "f"].map(|status| ("a", status, 1));
    let mixed = session(&[&rare[..], &[("a", "ok", 45), ("a", "unlisted", 10)]].concat());
    let unlisted = session(&[("a", "unlisted", 40), ("unlisted", "ok", 300)]);
    let place = Place::new();
    place.write("new.json", &folder_of(&app, &place.path("")).files[0].1);
    place.write("a.jsonl", lines(&[mixed, unlisted].concat()));
    let rows = [
        "events,upload.route,total,,2,,400\n",
        "events,upload.route,excluded,,1,0.500000,300\n",
        "events,upload[route=a].status,total,,1,,100\n",
        "events,upload[route=a].status,excluded,,2,1.000000,50\n",
    ];
    assert_has(&place, "--format csv --min-count 1", &rows);
    let rows = [" 45   45.0%  █████████  ", " 100   25.0%", "in seconds)"];
    assert_has(&place, "--min-count 1", &rows);
    let figures = "ok <b>45.0%</b></span> <span>(excluded) <b>50.0%</b></span> <span>and 1 more";
    assert_has(&place, "--format html --min-count 1", &[figures]);
}

#[test]
fn a_young_release_is_not_blamed_for_its_failures_ending_first() {
    let page = |errors: usize| {
        let one = |version: &str, has_ended: bool, fails: bool| {
            let mut reports = session(&[], if fails { Outcome::Error } else { Outcome::Ok });
            reports.truncate(1 + usize::from(has_ended || fails));
            with(reports, "version", version)
        };
        let old = (0..200).flat_map(|at| one("1.0.0", true, at < 10));
        let young = (0..200).flat_map(|at| one("1.1.0", at >= 190, at < errors));
        let place = place(&Vec::from_iter(old.chain(young)));
        place.run("report a.jsonl --format html").out
    };
    assert!(!page(10).contains("more often"));
    assert!(page(60).contains("more often"));
}

#[test]
fn a_rare_panic_does_not_read_as_none() {
    let usual = session(&[], Outcome::Ok).split_off(1);
    let copy = |at: u32| with(usual.clone(), "session", format!("{at:032x}"));
    let mut reports = Vec::from_iter((0..2500).flat_map(copy));
    reports[0]["panics"] = json!(1);
    let figure = "had a panic</dt><dd><b>0.040%";
    assert_has(&place(&reports), "--format html --min-count 1", &[figure]);
}
