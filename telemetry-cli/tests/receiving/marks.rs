//! What `telemetry report` makes of the marks of version 3: installs, setups and failures.

use serde_json::{Value, json};
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry};

use crate::figures::{assert_has, with};
use crate::host::{Place, assert_fits, parse};
use crate::marking::{DAY, Install, MONDAY};
use crate::report::{FORMATS, key};

#[derive(Clone, Default, Telemetry)]
#[telemetry(all)]
struct Config {
    prepare: bool,
    #[telemetry(allow = ["bash", "zsh", "fish"], summary = "sh")]
    shell: &'static str,
    #[telemetry]
    sizes: Vec<u32>,
    cache: Option<Cache>,
}

#[derive(Clone, Telemetry)]
#[telemetry(all)]
struct Cache {
    ways: u8,
}

#[derive(Telemetry)]
#[telemetry(rename_all = "snake_case")]
enum Event {
    Exported,
    #[telemetry(tally)]
    Search {
        #[telemetry(by, allow = ["a", "b"])]
        route: &'static str,
        #[telemetry]
        failed: bool,
    },
    #[telemetry(snapshot)]
    Index {
        #[telemetry]
        quantized: bool,
        #[telemetry(sum)]
        documents: u32,
    },
}

const APP: App<Config, Event> = App::new("acme", "1.0.0")
    .roles(&["decode", "prefill"])
    .defaults(|| Some(usual()))
    .count_panics();

fn usual() -> Config {
    Config {
        shell: "bash",
        ..Config::default()
    }
}

/// The start and the stop of a run that ends well, so many days after Monday.
fn run(config: &Config, day: u32, events: &[Event]) -> Vec<Value> {
    let reporter = TestReporter::start(&APP, config);
    events.iter().for_each(|event| reporter.record(event));
    let mut reports = with(parse(reporter.stop()), "time", MONDAY + day * DAY);
    reports[1]["outcome"] = json!("ok");
    reports
}

fn ended(mut reports: Vec<Value>, version: &str, outcome: &str) -> Vec<Value> {
    reports[1]["outcome"] = json!(outcome);
    with(reports, "version", version)
}

/// One day's short runs: so many that ended well, and so many with an error.
fn daily(config: &Config, day: u32, [ok, error]: [u32; 2]) -> Vec<Value> {
    let mut reports = with(run(config, day, &[])[..1].to_vec(), "kind", "daily");
    let runs = [("error", error), ("ok", ok)]
        .into_iter()
        .filter(|one| one.1 > 0);
    reports[0]["runs"] = Value::from_iter(runs.map(|(outcome, count)| {
        json!({"count": count, "entry": null, "outcome": outcome, "panicked": false})
    }));
    reports
}

/// So many installs, each with the runs that it is given, and further runs outside any.
fn fleet(installs: u32, runs: impl Fn(u32) -> Vec<Vec<Value>>, outside: &[Vec<Value>]) -> Place {
    let mut reports = outside.concat();
    for number in 0..installs {
        let mut install = Install::default();
        reports.extend(runs(number).into_iter().flat_map(|one| install.run(one)));
    }
    let place = Place::new();
    place.write("a.jsonl", place.in_version(3, &APP)(reports));
    place
}

fn answer(place: &Place, options: &str) -> Value {
    let ran = place.run(format!("report a.jsonl --format json {options}").trim());
    assert_eq!(ran.code, 0, "{}", ran.err);
    serde_json::from_str(&ran.out).unwrap()
}

/// The key's unit and base, and then each value with its units.
fn units(usage: &Value, section: &str, name: &str) -> Value {
    let key = key(usage, section, name);
    let values = key["values"].as_array().unwrap().iter();
    let pairs = values.map(|named| json!([named["value"], named["units"]]));
    [key["unit"].clone(), key["units"].clone()]
        .into_iter()
        .chain(pairs)
        .collect()
}

#[test]
fn a_flag_that_every_install_uses_beside_its_opposite_is_used_by_all() {
    let prepare = Config {
        prepare: true,
        ..usual()
    };
    let day = |day| [run(&prepare, day, &[]), daily(&usual(), day, [3, 0])];
    let place = fleet(20, |_| (0..4).flat_map(day).collect(), &[]);
    let answer = answer(&place, "");
    let expected = json!(["installs", 20, [false, 20], [true, 20]]);
    assert_eq!(units(&answer["usage"], "config", "prepare"), expected);
    assert_eq!(answer["usage"]["totals"]["runs"], 20 * 4 * 4);
    assert_eq!(answer["usage"]["totals"]["setup_weeks"], 40);
    assert_eq!(answer["incomplete_since"], Value::Null);
    assert_fits("usage", [answer]);
    assert_has(
        &place,
        "--format csv",
        &["config,prepare,value,true,80,1.000000,,20,0\n"],
    );
}

#[test]
fn the_least_used_value_comes_first_and_zero_is_not_few() {
    let shell = |shell, day| run(&Config { shell, ..usual() }, day, &[]);
    let second = |number| {
        (number < 8).then(|| {
            run(
                &Config {
                    prepare: true,
                    ..usual()
                },
                1,
                &[],
            )
        })
    };
    // It is the second day after a launch, so every install is new.
    let runs = |number| {
        [shell("bash", 0)]
            .into_iter()
            .chain(second(number))
            .collect()
    };
    let place = fleet(30, runs, &[shell("zsh", 0), shell("zsh", 1)]);
    let text = place.run("report a.jsonl").out;
    let panel = text
        .split("least used first\n")
        .nth(1)
        .unwrap()
        .lines()
        .take(6);
    let rows = panel.map(|row| Vec::from_iter(row.split_whitespace()).join(" "));
    let expected = [
        "in no report: role = decode, prefill",
        "in no report: cache = true",
        "in no report: shell = fish",
        "in no report: cache.ways",
        "shell = zsh 0 of 30 install-weeks + 2 runs outside",
        "prepare = true 8 of 30 install-weeks",
    ];
    assert_eq!(Vec::from_iter(rows), expected);
    let rows = [
        "config,shell,value,zsh,2,0.000000,,0,2\n",
        "config,shell,unused,fish,",
    ];
    assert_has(&place, "--format csv", &rows);
    let parts = [
        "In no report: <b>5</b>",
        "<b>8</b> of 30",
        "+ 2 runs outside",
        "private view",
    ];
    assert_has(&place, "--format html", &parts);
    let usage = &answer(&place, "")["usage"];
    assert_eq!(key(usage, "config", "shell")["unused"], json!(["fish"]));
    assert_eq!(
        units(usage, "features", "sh"),
        json!(["installs", 30, ["bash", 30], ["zsh", 0]])
    );
}

#[test]
fn a_value_that_a_run_changed_is_not_unused() {
    let reporter = TestReporter::start(
        &APP,
        &Config {
            shell: "fish",
            ..usual()
        },
    );
    reporter.update(&usual());
    let place = fleet(
        1,
        |_| vec![run(&usual(), 0, &[])],
        &[parse(reporter.stop())],
    );
    assert_has(
        &place,
        "--format csv",
        &["config,shell,value,fish,0,0.000000,,0,1\n"],
    );
    assert_has(&place, "--unit sessions", &["but in 1 run"]);
}

#[test]
fn an_upgrade_counts_once_in_the_whole_and_once_in_each_version() {
    let runs = |number| {
        let new = ended(
            run(
                &Config {
                    shell: "zsh",
                    ..usual()
                },
                2,
                &[],
            ),
            "1.1.0",
            "ok",
        );
        [run(&usual(), 0, &[])]
            .into_iter()
            .chain((number < 6).then_some(new))
            .collect()
    };
    let place = fleet(10, runs, &[]);
    let whole = &answer(&place, "")["usage"];
    assert_eq!(
        units(whole, "config", "prepare"),
        json!(["installs", 10, [false, 10]])
    );
    let expected = json!(["installs", 10, ["1.0.0", 10], ["1.1.0", 6]]);
    assert_eq!(units(whole, "session", "version"), expected);
    let split = answer(&place, "--by version")["groups"][1]["usage"].take();
    for usage in [
        split,
        answer(&place, "--where version=1.1.0")["usage"].take(),
    ] {
        assert_eq!(
            units(&usage, "config", "prepare"),
            json!(["installs", 6, [false, 6]])
        );
        assert_eq!(usage["totals"]["install_weeks"], 6);
        assert_eq!(usage["installs"].as_array().unwrap().len(), 1);
        assert_eq!(usage["installs"][0]["installs"], 6);
    }
    // The marks were set on Monday.
    let later = &answer(&place, "--since 2026-03-04")["usage"];
    assert_eq!(
        units(later, "config", "prepare"),
        json!(["installs", 10, [false, 10]])
    );
}

#[test]
fn a_selection_counts_setups_and_restarts_count_once() {
    let runs = |number| {
        let config = Config {
            prepare: number < 5,
            sizes: vec![1, 2],
            ..usual()
        };
        let decode = |outcome| {
            with(
                ended(run(&config, 1, &[Event::Exported]), "1.0.0", outcome),
                "role",
                "decode",
            )
        };
        let errors = (0..3).filter(|_| number < 7).map(|_| decode("error"));
        [run(&usual(), 0, &[]), decode("ok")]
            .into_iter()
            .chain(errors)
            .collect()
    };
    let place = fleet(12, runs, &[]);
    for (options, expected) in [
        (
            "--where role=decode",
            json!(["setups", 12, [false, 7], [true, 5]]),
        ),
        (
            "--where sizes=2",
            json!(["setups", 12, [false, 7], [true, 5]]),
        ),
        (
            "--where outcome=error",
            json!(["setups", 7, [true, 5], [false, 2]]),
        ),
        (
            "--where overridden=prepare",
            json!(["setups", 5, [true, 5]]),
        ),
        (
            "--where event=exported",
            json!(["sessions", null, [true, null], [false, null]]),
        ),
    ] {
        assert_eq!(
            units(&answer(&place, options)["usage"], "config", "prepare"),
            expected,
            "{options}"
        );
    }
    let decode = &answer(&place, "--by role")["groups"][0]["usage"];
    assert_eq!(
        units(decode, "session", "outcome"),
        json!(["setups", 12, ["ok", 12], ["error", 7]])
    );
    let whole = &answer(&place, "")["usage"];
    for (section, name, expected) in [
        (
            "items",
            "sizes",
            json!(["installs", 12, [1, 12], [2, 12], [[], 12]]),
        ),
        (
            "config",
            "sizes",
            json!(["setups", 24, [[1, 2], 12], [[], 12]]),
        ),
        (
            "session",
            "role",
            json!(["installs", 12, ["decode", 12], [null, 12]]),
        ),
        ("events", "name", json!(["installs", 12, ["exported", 12]])),
    ] {
        assert_eq!(units(whole, section, name), expected, "{name}");
    }
    let ran = place.run("report a.jsonl --unit installs --where role=decode");
    assert!(
        ran.code == 2 && ran.err.contains("leave --unit out"),
        "{}",
        ran.err
    );
}

#[test]
fn a_default_is_overridden_among_those_who_have_the_key() {
    let runs = |number: u32| {
        let config = Config {
            shell: if number < 3 { "plug-in" } else { "bash" },
            cache: (number >= 6).then_some(Cache { ways: 2 }),
            ..usual()
        };
        let mut reports = run(&config, 0, &[]);
        reports[0]["overridden"] = match number {
            ..3 => json!(["shell"]),
            9 => json!(["cache.ways"]),
            _ => json!([]),
        };
        vec![reports]
    };
    let place = fleet(10, runs, &[]);
    let rows = [
        "overridden,shell,total,,3,0.300000,,3,0\n",
        "overridden,cache.ways,total,,1,0.250000,,1,0\n",
        "config,shell,value,bash,7,0.700000,,7,0\nconfig,shell,excluded,,3,0.300000,,3,0\n",
    ];
    assert_has(&place, "--format csv", &rows);
    assert_has(
        &place,
        "--format html",
        &["<b>25.0%</b> override its default: 1 of 4 install-weeks"],
    );
}

#[test]
fn a_panic_is_of_the_week_in_which_it_happened() {
    let server = |_| {
        let mut reporter = TestReporter::start(&APP, &usual());
        for _ in 0..5 {
            reporter.heartbeat();
        }
        let mut reports = parse(reporter.stop());
        for (report, week) in reports.iter_mut().zip(0..) {
            report["time"] = json!(MONDAY + week * 7 * DAY);
            report["panics"] = json!(u8::from(week >= 5));
        }
        vec![reports]
    };
    let place = fleet(40, server, &[]);
    let series = [
        r#"data-unit="runs" data-weeks="40,40,40,40,40,40,40""#,
        r#"data-w=",,,,,40,""#,
    ];
    assert_has(&place, "--format html", &series);
    let weeks = answer(&place, "--by week")["groups"].take();
    let panicked = weeks.as_array().unwrap().iter().map(|week| {
        let values = key(&week["usage"], "session", "panicked")["values"]
            .as_array()
            .unwrap();
        values
            .iter()
            .any(|one| one["value"] == true && one["rate"] == 1.0)
    });
    assert_eq!(
        Vec::from_iter(panicked),
        [false, false, false, false, false, true, false]
    );
}

#[test]
fn a_tool_fails_at_the_rate_of_its_runs() {
    let runs = |_| {
        vec![
            daily(&usual(), 0, [99, 1]),
            with(daily(&usual(), 7, [60, 40]), "version", "1.1.0"),
        ]
    };
    let place = fleet(5, runs, &[]);
    assert_has(
        &place,
        "--format html",
        &[r#"data-releases="500,500""#, r#"data-r="5,200""#],
    );
    assert_has(&place, "", &["from 1.0% (5 of 500) to 40.0% (200 of 500)"]);
    assert_has(
        &place,
        "--format csv --by version",
        &["session,outcome,rate,error,,0.400000,,,,1.1.0\n"],
    );
}

#[test]
fn a_rise_is_flagged_unless_one_crash_loop_makes_it() {
    for (failing, restarts, rose) in [(12, 1, true), (1, 200, false)] {
        let runs = |number| {
            let (outcome, times) = if number < failing {
                ("lost", restarts)
            } else {
                ("ok", 1)
            };
            let new = (0..times).map(|_| ended(run(&usual(), 7, &[]), "1.1.0", outcome));
            [run(&usual(), 0, &[])].into_iter().chain(new).collect()
        };
        let place = fleet(41, runs, &[]);
        let lost = answer(&place, "")["last_release"]["failures"][3].take();
        assert_eq!(lost["runs"][1]["count"], failing * restarts);
        assert_eq!(lost["units"][1]["count"], failing);
        let flags = [
            "rebooted: more often",
            r#""rose": true"#,
            "rebooted\",rose,1.1.0",
            "rebooted <b class=\"flag\">more often",
        ];
        for (format, flag) in FORMATS.into_iter().zip(flags) {
            let out = place.run(&format!("report a.jsonl --format {format}")).out;
            assert!(out.contains("were killed, crashed or rebooted"), "{format}");
            assert_eq!(out.contains(flag), rose, "{format}");
        }
    }
}

#[test]
fn a_rise_outside_installs_is_neither_hidden_nor_called_sure() {
    let crashes = Vec::from_iter((0..30).map(|_| ended(run(&usual(), 7, &[]), "1.1.0", "panic")));
    for upgraded in [0, 3] {
        let runs = |number| {
            let new = (number < upgraded).then(|| ended(run(&usual(), 7, &[]), "1.1.0", "ok"));
            [run(&usual(), 0, &[])].into_iter().chain(new).collect()
        };
        let place = fleet(20, runs, &crashes);
        let panics = answer(&place, "")["last_release"]["failures"][1].take();
        assert_eq!([&panics["rose"], &panics["rose_outside"]], [false, true]);
        assert_has(&place, "", &["in a panic: more often outside installs"]);
        assert_has(&place, "--format csv", &["panic,rose_outside,1.1.0"]);
        assert_has(&place, "--format html", &["may fail more often than 1.0.0"]);
    }
}

fn prepared() -> Config {
    Config {
        prepare: true,
        ..usual()
    }
}

#[test]
fn every_format_says_what_changed_with_the_last_release() {
    let runs = |number| {
        let config = if number < 20 { prepared() } else { usual() };
        let new = ended(run(&config, 13, &[]), "1.1.0", "ok");
        vec![run(&usual(), 0, &[]), new]
    };
    let place = fleet(40, runs, &[]);
    let changes = answer(&place, "")["changes"].take();
    assert_eq!(changes["names"], json!(["1.0.0", "1.1.0"]));
    let moves = changes["moves"].as_array().unwrap().iter();
    let moves = moves.map(|one| json!([one["key"], one["value"], one["before"], one["after"]]));
    assert_eq!(
        Value::from_iter(moves),
        json!([["prepare", false, 1.0, 0.5], ["prepare", true, 0.0, 0.5]])
    );
    assert_has(&place, "", &["from 0.0% to 50.0%"]);
    assert_has(
        &place,
        "--format csv",
        &["changes,prepare,after,true,,0.500000"],
    );
    assert_eq!(answer(&place, "--min-count 41").get("changes"), None);
}

#[test]
fn a_release_that_fails_less_has_no_rise_outside_installs() {
    let outcome = |fails| if fails { "error" } else { "ok" };
    let new = (0..50).map(|number| ended(run(&usual(), 7, &[]), "1.1.0", outcome(number < 10)));
    let old = |number| vec![ended(run(&usual(), 0, &[]), "1.0.0", outcome(number < 40))];
    let place = fleet(100, old, &Vec::from_iter(new));
    let errors = answer(&place, "")["last_release"]["failures"][0].take();
    assert_eq!(errors["runs"][1]["count"], 10);
    assert_eq!(
        (&errors["rose"], errors.get("rose_outside")),
        (&json!(false), None)
    );
}

#[test]
fn a_week_that_has_just_begun_makes_no_share_fall() {
    // Each install uses the option on Tuesdays, unless it has given it up.
    for (last_day, last_use, has_fallen) in [(14, 8, false), (20, 8, true), (20, 15, false)] {
        let runs = |_| {
            let uses = |day| day % 7 == 1 && day <= last_use;
            let config = |day| if uses(day) { prepared() } else { usual() };
            Vec::from_iter((0..=last_day).map(|day| run(&config(day), day, &[])))
        };
        let page = fleet(30, runs, &[]).run("report a.jsonl --format html").out;
        assert_eq!(page.contains("fell from 100.0%"), has_fallen, "{last_day}");
        assert_eq!(page.contains("until the week ends"), last_day == 14);
    }
}

#[test]
fn a_quiet_week_does_not_erase_a_rise() {
    let runs = |number| {
        let outcome = if number < 10 { "panic" } else { "ok" };
        let new = |day, outcome| ended(run(&usual(), day, &[]), "1.1.0", outcome);
        vec![run(&usual(), 0, &[]), new(7, outcome), new(14, "ok")]
    };
    let panics = answer(&fleet(30, runs, &[]), "")["last_release"]["failures"][1].take();
    assert_eq!(
        (&panics["value"], &panics["rose"]),
        (&json!("panic"), &json!(true))
    );
}

#[test]
fn a_session_that_went_on_was_not_lost() {
    let runs = |number| {
        let mut reports = run(&usual(), 0, &[Event::Exported]);
        let mut later = with(reports[1..].to_vec(), "seq", 2).remove(0);
        reports[1]["outcome"] = json!("lost");
        if number == 1 {
            later["kind"] = json!("heartbeat");
            later.as_object_mut().unwrap().remove("outcome");
        }
        reports.extend((number < 2).then_some(later));
        vec![reports]
    };
    let rows = [
        "session,outcome,value,lost,1,0.333333,1,1,0\n",
        "session,outcome,value,ok,1,0.333333,1,1,0\n",
        "events,name,value,exported,3,1.000000,5,3,0\n",
    ];
    assert_has(&fleet(3, runs, &[]), "--format csv", &rows);
}

#[test]
fn a_tally_has_its_rate_and_its_installs_over_all_groups() {
    let search = |route, failed| Event::Search { route, failed };
    let runs = |number| {
        let events = [
            search("a", false),
            search("b", false),
            search("b", false),
            search("a", number == 0),
        ];
        vec![run(&usual(), 0, &events), run(&usual(), 1, &events)]
    };
    let rows = [
        "events,search.failed,value,true,2,0.200000,2,1,0\n",
        "events,search.failed,rate,true,,0.050000,",
        "events,search[route=a].failed,rate,true,,0.100000,",
    ];
    assert_has(&fleet(5, runs, &[]), "--format csv", &rows);
}

#[test]
fn a_snapshots_sum_is_of_the_last_whole_week_and_of_each_install_once() {
    let indexed = |day, documents| {
        let builder = APP.reporter().before_report(move |handle| {
            handle.record(&Event::Index {
                quantized: true,
                documents,
            });
        });
        let reports = parse(TestReporter::from_builder(builder, &usual()).stop());
        with(with(reports, "time", MONDAY + day * DAY), "role", "decode")
    };
    let runs = |number| {
        let monday = (number == 0).then(|| indexed(7, 1));
        [run(&usual(), 0, &[]), indexed(1, 100), indexed(6, 100)]
            .into_iter()
            .chain(monday)
            .collect()
    };
    let rows = [
        "index.documents.sum,sum,600,",
        "events,name,value,index,13,1.000000,13,7,0\n",
        "index.documents.sum,week,2026-W10,",
        "events,index.quantized,value,true,13,1.000000,7,7,0\n",
    ];
    assert_has(&fleet(6, runs, &[]), "--format csv", &rows);
}

#[test]
fn reports_of_versions_2_and_3_add_up() {
    let place = fleet(
        3,
        |_| {
            vec![run(
                &Config {
                    shell: "plug-in",
                    ..usual()
                },
                0,
                &[],
            )]
        },
        &[],
    );
    let read = |name| std::fs::read_to_string(place.path(name)).unwrap();
    place.write("v3.json", read("new.json"));
    let mut old = run(&usual(), 0, &[]);
    (old[0]["first"], old[0]["age"]) = (json!(["week"]), json!("older"));
    place.write("a.jsonl", read("a.jsonl") + &place.in_version(2, &APP)(old));
    let usage = &answer(&place, "--manifest v3.json")["usage"];
    assert_eq!(
        units(usage, "config", "shell"),
        json!(["installs", 4, ["bash", 1]])
    );
    assert_eq!(key(usage, "config", "shell")["excluded"]["share"], 0.75);
    assert_eq!(usage["totals"]["install_weeks"], 4);
}
