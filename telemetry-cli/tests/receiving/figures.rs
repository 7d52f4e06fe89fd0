//! Units, groups, days, lists and buckets in `telemetry report`.

use serde_json::{Value, json};
use telemetry_core::review::folder_of;
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry};

use crate::host::{APP, Config, Event, Place, assert_fits, lines, parse, session, usual};
use crate::report::{FORMATS, counts, key, usage};

/// 2026-03-01, a Sunday.
const FIRST_DAY: u32 = 1_772_323_200;
const DAY: u32 = 86_400;

/// The reports, with one of their keys replaced.
pub(crate) fn with(mut reports: Vec<Value>, key: &str, value: impl Into<Value>) -> Vec<Value> {
    let value = value.into();
    reports
        .iter_mut()
        .for_each(|report| report[key] = value.clone());
    reports
}

/// A session of a deployment, which starts so many minutes into the first day.
fn member(deployment: u32, minute: u32, config: &Config) -> Vec<Value> {
    let reports = with(session(config), "deployment", format!("{deployment:032x}"));
    with(reports, "time", FIRST_DAY + minute * 60)
}

fn gpus(gpus: u16) -> Config {
    Config { gpus, ..usual() }
}

fn place(sessions: impl IntoIterator<Item = Vec<Value>>) -> Place {
    let place = Place::new();
    place.write("a.jsonl", lines(&Vec::from_iter(sessions).concat()));
    place
}

#[track_caller]
pub(crate) fn assert_has(place: &Place, options: &str, parts: &[&str]) {
    let ran = place.run(format!("report a.jsonl {options}").trim());
    for part in parts {
        assert!(
            ran.out.contains(part),
            "no {part:?} in {}{}",
            ran.out,
            ran.err
        );
    }
}

#[test]
fn the_minimum_is_of_deployments() {
    let ordinary = (10..16).map(|deployment| member(deployment, 0, &usual()));
    let one_user = (0..6).map(|process| member(process / 3, 0, &gpus(31337)));
    let place = place(ordinary.chain(one_user));
    for format in FORMATS {
        let out = place.run(&format!("report a.jsonl --format {format}")).out;
        assert!(!out.contains("31337"), "{format}");
        assert!(out.contains("restarts count again"), "{format}");
        let hidden = format!("--format {format} --where gpus=31337");
        assert_has(
            &place,
            &hidden,
            &["Fewer than 5 meet the conditions", "Try a wider --where"],
        );
    }
    assert_eq!(
        counts(&usage(&place, "--min-count 2"), "config", "gpus")[1],
        json!([31337, 6])
    );
}

#[test]
fn a_deployment_counts_once_with_the_config_of_its_first_session() {
    let large = (1..6).map(|minute| member(0, minute, &gpus(2)));
    let lacks_config = member(0, 0, &gpus(1)).split_off(1);
    let small = [
        member(1, 9, &gpus(2)),
        member(1, 3, &gpus(8)),
        member(2, 0, &gpus(8)),
    ];
    let place = place(large.chain([lacks_config]).chain(small));
    let rows = [
        "section,key,row,value,sessions,share,count,units\n",
        "about,unit,value,deployments,",
        "config,gpus,total,,8,,,3\n",
        "config,gpus,value,2,6,0.333333,,1\n",
        "config,gpus,value,8,2,0.666667,,2\n",
        "config,gpus,p50,8,",
        "items,sizes,value,1,8,1.000000,3,3\n",
        "session,version,value,1.4.0,9,1.000000,,3\n",
        "events,name,value,loaded,9,1.000000,9,\n",
    ];
    assert_has(
        &place,
        "--min-count 1 --unit Deployments --format csv",
        &rows,
    );
    assert_has(
        &place,
        "--min-count 1 --unit deployments",
        &["gpus (3 deployments)", "role (9 sessions)"],
    );
    assert_has(
        &place,
        "--min-count 1 --format csv",
        &["config,gpus,p50,2,"],
    );
}

/// It starts on the first day, a Sunday, and stops on the Tuesday after.
fn long_session(config: &Config) -> Vec<Value> {
    let mut reports = session(config);
    reports[1]["time"] = json!(FIRST_DAY + 2 * DAY);
    reports
}

#[test]
fn days_select_reports_and_keep_an_earlier_config() {
    let place = place([long_session(&gpus(8)), session(&gpus(2))]);
    let later = usage(
        &place,
        "--min-count 1 --since 2026-03-03 --until 2026-03-03",
    );
    assert_eq!(counts(&later, "config", "gpus"), json!([[8, 1], null]));
    assert_eq!(later["totals"]["reports"], 1);
    assert_eq!(
        later["days"],
        json!([{"day": "2026-03-03", "sessions": 1, "deployments": 1}])
    );

    let earlier = usage(&place, "--min-count 1 --until 2026-03-02");
    assert_eq!(
        counts(&earlier, "events", "name"),
        json!([["loaded", 1], null])
    );
    assert_eq!(earlier["totals"]["sessions"], 2);
    for (options, cause) in [
        ("--since 1/3/2026", "2026-03-01"),
        ("--since 2026-03-02 --until 2026-03-01", "swap"),
        ("--by month", "neither"),
    ] {
        let ran = place.run(&format!("report a.jsonl {options}"));
        assert!(ran.code == 2 && ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn by_gives_every_figure_for_each_group() {
    let sessions = [long_session(&gpus(8)), session(&gpus(2))];
    let [new, old] = sessions;
    let place = place([
        with(new, "version", "1.10.0"),
        with(old, "version", "1.9.0"),
    ]);
    let rows = [
        "count,units,by\n",
        "config,gpus,value,8,1,0.500000,,1,2026-W09\n",
        "config,gpus,value,8,1,1.000000,,1,2026-W10\n",
        // The long session's event is in the week of its report, and in no other.
        "events,name,value,loaded,1,0.500000,1,,2026-W09\n",
        "events,name,value,loaded,1,1.000000,1,,2026-W10\n",
        "totals,reports,total,,,,3,,2026-W09\n",
    ];
    assert_has(
        &place,
        "--min-count 1 --by Week --unit deployments --format csv",
        &rows,
    );
    assert_has(&place, "--min-count 1 --by day", &["== day: 2026-03-03 =="]);
    assert_has(
        &place,
        "--min-count 1 --by gpus --format html",
        &["usage by gpus</title>", "gpus: 8"],
    );
    assert_has(
        &place,
        "--min-count 2 --by gpus",
        &["Every value of gpus has fewer"],
    );

    for (by, expected) in [
        ("version", json!(["1.9.0", "1.10.0"])),
        ("sizes", json!([1, 2])),
    ] {
        let words = format!("report a.jsonl --min-count 1 --format json --by {by}");
        let answer: Value = serde_json::from_str(&place.run(&words).out).unwrap();
        let groups = answer["groups"].as_array().unwrap().iter();
        assert_eq!(
            Value::from_iter(groups.map(|group| group["value"].clone())),
            expected
        );
        assert_eq!(answer["usage"]["keys"], json!([]));
        assert_fits("usage", [answer]);
    }
}

#[test]
fn a_version_matches_without_its_build_suffix() {
    let versions = ["0.3.0+a", "0.3.0+b", "0.3.0-rc.1", "0.10.0"];
    let sessions = versions.map(|version| with(session(&usual()), "version", version));
    let place = Place::new();
    place.write("a.jsonl", place.in_version(2, &APP)(sessions.concat()));
    for (condition, sessions) in [
        ("=0.3.0", 2),
        ("=0.3.0+a", 1),
        ("!=0.3.0", 2),
        (">0.3.0", 1),
        ("<=0.3.0", 3),
    ] {
        let usage = usage(&place, &format!("--min-count 1 --where version{condition}"));
        assert_eq!(usage["totals"]["sessions"], sessions, "{condition}");
    }
}

#[test]
fn a_list_is_counted_by_item() {
    let lists = [vec![1, 1, 2], vec![1], vec![], vec![9, 9, 9]];
    let place = place(lists.map(|sizes| session(&Config { sizes, ..usual() })));
    let rows = [
        "items,sizes,total,,4,,\n",
        "items,sizes,value,1,2,0.500000,3\n",
        "items,sizes,value,[],1,0.250000,1\nitems,sizes,other,,2,0.500000,4\n",
    ];
    assert_has(&place, "--min-count 2 --format csv", &rows);
    for (condition, sessions) in [
        ("sizes=1", 2),
        ("sizes!=1", 2),
        ("sizes=[]", 1),
        ("pair=0", 4),
    ] {
        let usage = usage(&place, &format!("--min-count 1 --where {condition}"));
        assert_eq!(usage["totals"]["sessions"], sessions, "{condition}");
    }
}

#[test]
fn an_excluded_key_has_a_row() {
    let backends = ["triton", "unlisted", "unlisted", "unlisted"];
    let place = place(backends.map(|backend| session(&Config { backend, ..usual() })));
    let rows = [
        "config,backend,excluded,,3,0.750000,",
        "features,attention,excluded,,3,0.750000,",
    ];
    for minimum in [1, 9] {
        assert_has(
            &place,
            &format!("--min-count {minimum} --format csv"),
            &rows,
        );
    }
    assert_has(
        &place,
        "--min-count 1 --format html",
        &["(excluded)</th><td>75.0%"],
    );
    let excluded = usage(&place, "--min-count 1 --where backend=(excluded)");
    assert_eq!(excluded["totals"]["sessions"], 3);
}

#[test]
fn no_quantile_exceeds_the_largest_integer() {
    let rows = ["config,bytes,p50,18446744073709500000,"];
    assert_has(
        &place([session(&usual())]),
        "--min-count 1 --format csv",
        &rows,
    );
}

#[test]
fn a_total_that_one_session_dominates_is_flagged() {
    let mut made_up = session(&usual());
    made_up[1]["events"][0]["count"] = json!((1_u64 << 53) - 1);
    made_up[1]["events_dropped"] = json!(7);
    let honest = Vec::from_iter((0..2).map(|_| session(&usual())));
    let flags = [
        "over half from one session",
        "\"dominated\": true",
        "name,dominated,loaded,",
        "over half from",
    ];
    for (sessions, is_flagged) in [([&honest[..], &[made_up]].concat(), true), (honest, false)] {
        let place = place(sessions);
        for (format, flag) in FORMATS.into_iter().zip(flags) {
            let out = place
                .run(&format!("report a.jsonl --min-count 1 --format {format}"))
                .out;
            assert_eq!(out.contains(flag), is_flagged, "{format}");
        }
        assert_eq!(
            usage(&place, "--min-count 1")["events_dropped_dominated"] == true,
            is_flagged
        );
    }
}

#[test]
fn old_numbers_go_into_new_buckets() {
    #[derive(Telemetry)]
    struct Earlier {
        #[telemetry]
        size: u32,
        #[telemetry]
        sizes: Vec<u32>,
    }
    #[derive(Telemetry)]
    struct Later {
        #[telemetry(bucket = [8, 64])]
        size: u32,
        #[telemetry(bucket = [8, 64])]
        sizes: Vec<u32>,
    }
    const OLD: App<Earlier> = App::new("acme", "1.0.0");
    const NEW: App<Later> = App::new("acme", "2.0.0");

    let old = [7, 8, 8].map(|size| {
        TestReporter::start(
            &OLD,
            &Earlier {
                size,
                sizes: vec![size, 1],
            },
        )
        .stop()
    });
    let new = [1, 64].map(|size| {
        TestReporter::start(
            &NEW,
            &Later {
                size,
                sizes: vec![size],
            },
        )
        .stop()
    });
    let place = place(old.into_iter().chain(new).map(parse));
    place.write("old.json", &folder_of(&OLD, &place.path("")).files[0].1);
    place.write("new.json", &folder_of(&NEW, &place.path("")).files[0].1);

    let all = usage(&place, "--manifest old.json --min-count 2");
    assert_eq!(
        counts(&all, "config", "size"),
        json!([["<8", 2], ["8..64", 2], [">=64", 1], null])
    );
    assert_eq!(
        counts(&all, "items", "sizes"),
        json!([["<8", 4], ["8..64", 2], [">=64", 1], null])
    );
    assert_eq!(key(&all, "config", "size")["quantiles_of"], 3);
    assert_has(
        &place,
        "--manifest old.json --min-count 2 --format csv",
        &["size,p50,8,3,,\n"],
    );
    for (condition, sessions) in [
        ("size=<8", 2),
        ("size=7", 1),
        ("size>=8", 3),
        ("size>8..64", 1),
        ("sizes=8..64", 2),
    ] {
        let usage = usage(
            &place,
            &format!("--manifest old.json --min-count 1 --where {condition}"),
        );
        assert_eq!(usage["totals"]["sessions"], sessions, "{condition}");
    }
    let ran = place.run("report a.jsonl --where size>10");
    assert!(
        ran.code == 2 && ran.err.contains("cut a bucket"),
        "{}",
        ran.err
    );
}

#[test]
fn a_page_of_300_keys_with_many_values_stays_under_2_mb() {
    macro_rules! ten {
        ($name:ident, $part:ty) => {
            #[derive(Telemetry)]
            #[telemetry(all)]
            struct $name {
                a: $part,
                b: $part,
                c: $part,
                d: $part,
                e: $part,
                f: $part,
                g: $part,
                h: $part,
                i: $part,
                j: $part,
            }
            impl From<u32> for $name {
                fn from(number: u32) -> Self {
                    let [a, b, c, d, e, f, g, h, i, j] = [(); 10].map(|()| number.into());
                    Self {
                        a,
                        b,
                        c,
                        d,
                        e,
                        f,
                        g,
                        h,
                        i,
                        j,
                    }
                }
            }
        };
    }
    ten!(Ten, u32);
    ten!(Hundred, Ten);
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Wide {
        first_part: Hundred,
        second_part: Hundred,
        third_part: Hundred,
    }
    const APP: App<Wide> = App::new("acme", "1.0.0");

    // Twelve values in each of 30 weeks and 10 releases, and 150 others.
    let place = place((0..510_u32).map(|at| {
        let number = 100_000 + if at < 360 { at / 30 } else { at };
        let [first_part, second_part, third_part] = [number; 3].map(Hundred::from);
        let start = parse(
            TestReporter::start(
                &APP,
                &Wide {
                    first_part,
                    second_part,
                    third_part,
                },
            )
            .stop(),
        );
        with(
            with(start, "time", FIRST_DAY + at % 30 * 7 * DAY),
            "version",
            format!("1.{}.0", at % 10),
        )
    }));
    place.write("new.json", &folder_of(&APP, &place.path("")).files[0].1);
    let page = place.run("report a.jsonl --min-count 1 --format html").out;
    assert!(
        page.contains("third_part.j.j") && page.len() < 2_000_000,
        "{}",
        page.len()
    );
}

#[test]
fn what_the_page_shows_can_be_typed() {
    #[derive(Telemetry)]
    struct Flags {
        #[telemetry]
        enforce_eager: bool,
        #[telemetry(presence)]
        api_key: Option<&'static str>,
        #[telemetry(bucket = [1_000_000, 17_179_869_184])]
        bytes: u64,
    }
    let app = App::<Flags>::new("acme", "1.0.0");
    let reporter = TestReporter::start(
        &app,
        &Flags {
            enforce_eager: true,
            api_key: Some("secret"),
            bytes: 5_000_000,
        },
    );
    let place = place([parse(reporter.stop())]);
    place.write("new.json", &folder_of(&app, &place.path("")).files[0].1);
    assert_has(&place, "--format html", &[">set<", "1,000,000..16\u{a0}Gi"]);
    for condition in [
        "Enforce-Eager=true",
        "api_key=set",
        "api_key!=Unset",
        "bytes=1,000,000..16\u{a0}Gi",
        "bytes<16Gi",
    ] {
        let options = format!("--min-count 1 --where {condition}");
        assert_has(&place, &options, &["enforce_eager (1 sessions)"]);
    }
}

#[test]
fn a_session_with_ever_new_values_keeps_them_all() {
    let mut reporter = TestReporter::start(&APP, &usual());
    for layers in 0..6000 {
        reporter.record(&Event::Loaded {
            layers: layers % 4000,
            name: true,
        });
        if layers % 50 == 0 {
            reporter.heartbeat();
        }
    }
    let all = usage(&place([parse(reporter.stop())]), "--min-count 1");
    let values = key(&all, "events", "loaded.layers")["values"]
        .as_array()
        .unwrap();
    let counts = values.iter().map(|one| one["count"].as_u64().unwrap());
    assert!(counts.eq([[2; 2000], [1; 2000]].concat()));
}
