//! What `telemetry report` counts, and what it holds back.

use serde_json::{Value, json};
use telemetry_core::testing::TestReporter;

use crate::host::{
    APP, Config, Draft, Event, MARKUP, OLD, Place, assert_fits, lines, parse, session, usual,
};

pub(crate) const FORMATS: [&str; 4] = ["text", "json", "csv", "html"];

/// Six sessions with triton, five with the value "other", and one that is rare in every way.
fn fleet() -> Place {
    let mut reports: Vec<Value> = (0..6).flat_map(|_| session(&usual())).collect();
    reports.extend((0..5).flat_map(|_| {
        session(&Config {
            backend: "other",
            gpus: 8,
            ..usual()
        })
    }));
    let rare = Config {
        backend: "rarest",
        gpus: 7777,
        ratio: f32::NAN,
        sizes: vec![7777],
        draft: Some(Draft { tokens: 3 }),
        ..usual()
    };
    let reporter = TestReporter::start(&APP, &rare);
    reporter.record(&Event::Crashed);
    reporter.record(&Event::Loaded {
        layers: 7777,
        name: true,
    });
    for mut report in parse(reporter.stop()) {
        report["version"] = json!("7777.0.0");
        report["role"] = json!("prefill");
        report["time"] = json!(60);
        report["uptime_s"] = json!(7777);
        // Repeats must not lift it over the minimum.
        reports.extend(vec![report; 5]);
    }
    let place = Place::new();
    place.write("a.jsonl", lines(&reports));
    place
}

pub(crate) fn usage(place: &Place, options: &str) -> Value {
    let ran = place.run(format!("report a.jsonl --format json {options}").trim());
    assert_eq!(ran.code, 0, "{}", ran.err);
    serde_json::from_str::<Value>(&ran.out).unwrap()["usage"].take()
}

pub(crate) fn key<'a>(usage: &'a Value, section: &str, key: &str) -> &'a Value {
    let mut keys = usage["keys"].as_array().unwrap().iter();
    keys.find(|found| found["section"] == section && found["key"] == key)
        .unwrap()
}

/// Each value with its sessions, and then the sessions of the fold.
pub(crate) fn counts(usage: &Value, section: &str, name: &str) -> Value {
    let key = key(usage, section, name);
    let values = key["values"].as_array().unwrap().iter();
    let pairs = values.map(|named| json!([named["value"], named["sessions"]]));
    pairs.chain([key["other"]["sessions"].clone()]).collect()
}

#[test]
fn the_counts_are_the_known_ones() {
    let place = fleet();
    let usage = usage(&place, "");
    assert_eq!(
        usage["totals"],
        json!({"install_weeks": 0, "runs": 12, "runs_outside": 12, "sessions_not_remembered": 0,
            "sessions": 12, "deployments": 12, "sessions_with_config": 12, "reports": 24, "repeats": 8, "events_dropped": 0})
    );
    assert_eq!(
        usage["days"],
        json!([{"day": "1970-01-01", "sessions": 1, "deployments": 1}, {"day": "2026-03-01", "sessions": 11, "deployments": 11}])
    );
    for (section, name, expected) in [
        (
            "features",
            "attention",
            json!([["triton", 6], ["other", 5], ["rarest", 1], null]),
        ),
        ("config", "gpus", json!([[4, 6], [8, 5], 1])),
        (
            "config",
            "bytes",
            json!([["18446744073709551615", 12], null]),
        ),
        ("config", "ratio", json!([[0.9, 11], null])),
        ("config", "sizes", json!([[[1, 2], 11], 1])),
        (
            "session",
            "version",
            json!([["1.4.0", 11], ["7777.0.0", 1], null]),
        ),
        ("meta", "excluded_keys", json!([["ratio", 1], null])),
        (
            "events",
            "name",
            json!([["loaded", 12], ["crashed", 1], null]),
        ),
        ("events", "loaded.layers", json!([[32, 11], 1])),
    ] {
        assert_eq!(counts(&usage, section, name), expected, "{name}");
    }
    assert_eq!(
        key(&usage, "features", "attention")["values"][0]["share"],
        0.5
    );
    assert_eq!(key(&usage, "events", "name")["values"][0]["count"], 12);
    assert_eq!(
        key(&usage, "session", "uptime_s")["quantiles"][2],
        json!({"percent": 50, "value": 600.0})
    );
    assert_fits(
        "usage",
        [serde_json::from_str(&place.run("report a.jsonl --format json").out).unwrap()],
    );
}

#[test]
fn only_rare_numbers_and_lists_are_folded_in_any_format() {
    let place = fleet();
    for format in FORMATS {
        let shown = |options: &str| {
            let out = place
                .run(&format!("report a.jsonl --format {format} {options}"))
                .out;
            for word in [
                "rarest",
                "7777.0.0",
                "prefill",
                "crashed",
                "1970",
                "draft.tokens",
            ] {
                assert!(out.contains(word), "{word} in {format}");
            }
            out.replace("7777.0.0", "").contains("7777")
        };
        assert!(shown("--min-count 1"), "{format}");
        for options in ["--min-count 2", "--where offset=-128"] {
            assert!(!shown(options), "{format} {options}");
        }
    }
    // A filter does not tell one session from none.
    assert_eq!(usage(&place, "--where gpus=7777"), Value::Null);
    assert_eq!(usage(&place, "--where gpus=7778"), Value::Null);
}

#[test]
fn a_cut_config_is_a_reason_to_doubt_that_a_value_is_unused() {
    let place = Place::new();
    for (items, is_cut) in [(256, false), (257, true)] {
        let sizes = (0..items).collect();
        place.write("a.jsonl", lines(&session(&Config { sizes, ..usual() })));
        let text = place.run("report a.jsonl").out;
        assert_eq!(text.contains("may still be in use"), is_cut, "{text}");
    }
}

#[test]
fn the_value_other_is_not_the_fold() {
    let place = fleet();
    let text = place.run("report a.jsonl").out;
    assert!(text.contains("\n    \"other\"  ") && text.contains("\n    (other, rare)  "));
    let csv = place.run("report a.jsonl --format csv").out;
    assert!(
        csv.contains("\nconfig,backend,value,other,5,") && csv.contains("\nconfig,gpus,other,,1,")
    );
}

#[test]
fn a_filter_takes_values_as_they_are_typed() {
    let place = fleet();
    for (condition, sessions) in [
        ("backend=Triton", 6),
        ("attention=\"other\"", 5),
        ("config.gpus=8.0", 5),
        ("draft=FALSE", 11),
        ("bytes=18446744073709551615", 12),
        ("sizes=[1,2]", 11),
        ("sizes=2 --where sizes=1", 11),
        ("sizes<2", 11),
        ("gpus>4 --where gpus<=8", 5),
        ("gpus!=4", 6),
        ("bytes>18446744073709551614", 12),
        ("timeout>=1.5", 12),
        ("event=Loaded", 12),
        ("event!=crashed", 11),
        ("loaded.layers=32", 11),
        ("capture_succeeded=true", 12),
        ("version<v1.10.0", 11),
        ("role=null", 11),
        ("version=1.4.0 --where gpus=4", 6),
    ] {
        let usage = usage(&place, &format!("--where {condition}"));
        assert_eq!(usage["totals"]["sessions"], sessions, "{condition}");
    }
    for (condition, cause) in [
        ("gpu=4", "no manifest has"),
        ("backend=tritn", "triton"),
        ("gpus", "KEY=VALUE"),
        ("backend>triton", "have an order"),
        ("gpus>many", "a number"),
        ("version>=1.4", "such as 1.4.0"),
        ("event=load", "loaded"),
        ("gpus=4 --where gpus=8", "once"),
    ] {
        let ran = place.run(&format!("report a.jsonl --where {condition}"));
        assert!(ran.code == 2 && ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn the_last_config_counts_in_any_order() {
    let mut reporter = TestReporter::start(&APP, &usual());
    for _ in 0..130 {
        reporter.record(&Event::Crashed);
        reporter.heartbeat();
    }
    reporter.update(&Config {
        gpus: 2,
        backend: "unlisted",
        ..usual()
    });
    let changed = parse(reporter.stop());
    let lacks_start = session(&usual()).split_off(1);
    let lacks_stop = &session(&Config {
        fails: true,
        ..usual()
    })[..1];
    let old = parse(TestReporter::start(&OLD, &Draft { tokens: 3 }).stop());
    let mut reports = [&changed[..], &changed, &lacks_start, lacks_stop, &old].concat();

    let place = Place::new();
    for seed in 0..3 {
        fastrand::Rng::with_seed(seed).shuffle(&mut reports);
        place.write("a.jsonl", lines(&reports));
        let usage = usage(&place, "--min-count 1 --manifest old.json");
        assert_eq!(usage["totals"]["sessions_with_config"], 3);
        assert_eq!(usage["totals"]["repeats"], 132);
        assert_eq!(counts(&usage, "config", "gpus"), json!([[2, 1], null]));
        assert_eq!(counts(&usage, "config", "tokens"), json!([[3, 1], null]));
        assert_eq!(
            counts(&usage, "meta", "excluded_keys"),
            json!([["backend", 1], null])
        );
        assert_eq!(
            counts(&usage, "meta", "capture_succeeded"),
            json!([[true, 2], [false, 1], null])
        );
        assert_eq!(
            counts(&usage, "session", "stopped"),
            json!([[true, 3], [false, 1], null])
        );
        assert_eq!(key(&usage, "events", "name")["values"][0]["count"], 130);
    }
}

#[test]
fn text_stays_text() {
    let place = Place::new();
    place.write(
        "a.jsonl",
        lines(&session(&Config {
            backend: MARKUP,
            ..usual()
        })),
    );
    let print = |format| {
        place
            .run(&format!(
                "report a.jsonl --min-count 1 --note <u> --format {format}"
            ))
            .out
    };
    let page = print("html");
    assert!(page.contains("=1+1,&quot;&lt;script&gt;'\\") && page.contains("The &lt;b&gt;kernel"));
    assert!(page.matches("<script").count() == 1 && !page.contains("<u>"));
    let csv = print("csv");
    assert!(
        csv.contains(r#",value,"'=1+1,""<script>'\",1,"#) && csv.contains(",value,-128,1,"),
        "{csv}"
    );
    let note = place.run("report a.jsonl --format csv --note a;=1").out;
    assert!(note.contains("about,note,value,a;'=1,"), "{note}");
    let sql = place.run("sql --cluster a'b").out;
    assert!(sql.contains(r"ON CLUSTER 'a\'b'") && sql.contains("`config/%F0%9F%98%80%22`"));
}
