//! `App::defaults`: which keys differ from the default config.

use serde_json::{Value, json};
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry, review};
use telemetry_format::check::{Checked, Checker};
use telemetry_format::diff::Diff;
use telemetry_format::manifest::Manifest;
use telemetry_tests::oracle::Schema;

#[derive(Default, Telemetry)]
struct Config {
    unmarked: u8,
    #[telemetry(bucket = [8])]
    threads: u32,
    #[telemetry(allow = ["a", "b"])]
    backend: &'static str,
    #[telemetry]
    draft: Option<Draft>,
    #[telemetry(with = |fails| !*fails || panic!("the host's own bug"))]
    fails: bool,
}

#[derive(Telemetry)]
struct Draft {
    #[telemetry]
    tokens: Option<u8>,
}

const PLAIN: App<Config> = App::new("acme", "1.0.0").opt_out_hint("--no-analytics");
const APP: App<Config> = PLAIN.defaults(|| Some(usual()));

fn usual() -> Config {
    Config {
        backend: "a",
        ..Config::default()
    }
}

fn manifest(app: &App<Config>) -> Manifest {
    let file = &review::folder_of(app, "".as_ref()).files[0].1;
    Schema::of("manifest").assert_valid(&file.parse().unwrap());
    Manifest::parse(file).unwrap()
}

fn checker() -> Checker {
    let mut checker = Checker::default();
    for app in [PLAIN, APP] {
        checker.add(manifest(&app)).unwrap();
    }
    checker
}

/// Of the start report, which the receiver and the schema accept.
fn overridden(app: App<Config>, config: Config) -> Value {
    let reports = TestReporter::start(&app, &config).stop();
    let [start, stop] = [0, 1].map(|seq| reports[seq].parse::<Value>().unwrap());
    checker().check(reports[0].as_bytes()).unwrap();
    Schema::of("report").assert_valid(&start);
    assert!(stop.get("overridden").is_none());
    start["overridden"].clone()
}

#[test]
fn what_is_reported_is_compared() {
    assert_eq!(
        overridden(
            APP,
            Config {
                unmarked: 1,
                threads: 7,
                ..usual()
            }
        ),
        json!([])
    );
    assert_eq!(
        overridden(
            APP,
            Config {
                threads: 8,
                backend: "B",
                ..usual()
            }
        ),
        json!(["backend", "threads"])
    );
    // A key that the default lacks has no default to override.
    let draft = Some(Draft { tokens: None });
    assert_eq!(
        overridden(APP, Config { draft, ..usual() }),
        json!(["draft"])
    );
    assert_eq!(
        overridden(
            APP,
            Config {
                backend: "private",
                ..usual()
            }
        ),
        json!(["backend"])
    );
}

#[test]
fn without_both_configs_it_is_left_out() {
    let defaults: [fn() -> Option<Config>; 3] = [
        || None,
        || panic!("the host's own bug"),
        || {
            Some(Config {
                fails: true,
                ..usual()
            })
        },
    ];
    for make in defaults {
        assert_eq!(overridden(PLAIN.defaults(make), usual()), Value::Null);
    }
    assert_eq!(
        overridden(
            APP,
            Config {
                fails: true,
                ..usual()
            }
        ),
        Value::Null
    );
}

#[test]
fn it_is_all_that_the_diff_shows() {
    let (old, new) = (manifest(&PLAIN), manifest(&APP));
    assert_eq!(old.digest, manifest(&App::new("acme", "1.0.0")).digest);
    let changes = Diff::between(&old, &new).changes;
    assert_eq!(
        Vec::from_iter(changes.iter().map(|change| change.rule.name)),
        ["overridden_added"]
    );
    let page = &review::folder_of(&APP, "".as_ref()).files[1].1;
    assert!(
        page.contains("| `overridden` | The settings that differ")
            && page.contains("use `--no-analytics`, set")
    );
}

#[test]
fn the_receiver_takes_only_listed_keys() {
    let config = usual();
    let start = |app| TestReporter::start(&app, &config).reports()[0].clone();
    let edited =
        |list| start(APP).replace(r#""overridden":[]"#, &format!(r#""overridden":{list}"#));
    checker()
        .check(edited(r#"["draft","threads"]"#).as_bytes())
        .unwrap();
    for report in [
        edited(r#"["unmarked"]"#),
        edited(r#"["threads","draft"]"#),
        start(PLAIN).replace(r#""report_version""#, r#""overridden":[],"report_version""#),
    ] {
        checker().check(report.as_bytes()).expect_err(&report);
    }
}

#[test]
fn a_capture_is_shared_only_if_the_overridden_keys_are_the_same_too() {
    let checker = checker();
    let start = TestReporter::start(&APP, &usual()).reports()[0].clone();
    let reports = [r#""overridden":[],"#, r#""overridden":["threads"],"#, ""]
        .map(|keys| start.replace(r#""overridden":[],"#, keys));
    let capture =
        |report: &str, earlier: Option<&_>| match checker.check_after(report.as_bytes(), earlier) {
            Ok(Checked::Report(report)) => report.parts.capture.unwrap(),
            other => panic!("{other:?}"),
        };
    for (first, one) in reports.iter().enumerate() {
        let earlier = capture(one, None);
        let empty = start.replace(r#""overridden":[]"#, r#""overridden":"#);
        assert!(
            checker
                .check_after(empty.as_bytes(), Some(&earlier))
                .is_err()
        );
        for (second, next) in reports.iter().enumerate() {
            let found = capture(next, Some(&earlier));
            assert_eq!(found.overridden, capture(next, None).overridden);
            assert_eq!(std::sync::Arc::ptr_eq(&found, &earlier), first == second);
        }
    }
}
