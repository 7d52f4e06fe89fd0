//! Renamed keys, and who overrides a default.

use telemetry_core::review::folder_of;
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Telemetry};

use crate::figures::assert_has;
use crate::host::{Place, parse};

#[derive(Default, Telemetry)]
#[telemetry(all)]
struct First {
    workers: u8,
}

#[derive(Default, Telemetry)]
#[telemetry(all)]
struct Second {
    #[telemetry(was = "workers")]
    threads: u8,
    pinned: bool,
}

/// It uses the first name again, for something else.
#[derive(Default, Telemetry)]
#[telemetry(all)]
struct Third {
    #[telemetry(was = "threads")]
    cores: u8,
    workers: u8,
}

#[derive(Default, Telemetry)]
#[telemetry(all)]
struct Back {
    #[telemetry(was = "threads")]
    workers: u8,
}

/// Writes its manifest, and returns its reports.
fn release<C: Telemetry + Default>(place: &Place, file: &str, config: &C) -> String {
    let app = App::<C>::new("acme", "1.0.0").defaults(|| Some(C::default()));
    place.write(file, &folder_of(&app, &place.path("")).files[0].1);
    TestReporter::start(&app, config).stop().join("\n") + "\n"
}

#[test]
fn a_renamed_key_continues_its_series() {
    const OPTIONS: &str = "--format csv --min-count 1 --manifest 1.json --manifest 2.json";
    let place = Place::new();
    let earlier = release(&place, "1.json", &First { workers: 4 })
        + &release(
            &place,
            "2.json",
            &Second {
                threads: 4,
                pinned: true,
            },
        )
        + &release(&place, "2.json", &Second::default());
    let third = release(
        &place,
        "new.json",
        &Third {
            cores: 4,
            workers: 9,
        },
    );
    place.write("a.jsonl", earlier.clone() + &third);
    let rows = [
        "config,cores,value,4,3,0.750000,\n",
        "config,workers,total,,1,,\n",
        "overridden,cores,total,,3,0.750000,\n",
        // Only the second release has this key.
        "overridden,pinned,total,,1,0.500000,\n",
    ];
    assert_has(&place, OPTIONS, &rows);
    assert_has(
        &place,
        &format!("{OPTIONS} --where threads=4"),
        &["totals,sessions,total,,,,3"],
    );
    assert_has(
        &place,
        &OPTIONS.replace("csv", "html"),
        &["<b>75.0%</b> override its default"],
    );

    place.write(
        "a.jsonl",
        earlier + &release(&place, "new.json", &Back { workers: 4 }),
    );
    assert_has(&place, OPTIONS, &["config,threads,value,4,3,0.750000,\n"]);
}

#[test]
fn version_2_is_corrected_for_excluded_keys_and_variants() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Config {
        #[telemetry(allow = ["own"])]
        plugin: &'static str,
        first: Option<First>,
        second: Option<First>,
    }
    fn config(plugin: &'static str, first: Option<u8>, second: Option<u8>) -> Config {
        let [first, second] = [first, second].map(|one| one.map(|workers| First { workers }));
        Config {
            plugin,
            first,
            second,
        }
    }
    let app = App::<Config>::new("acme", "1.0.0").defaults(|| Some(config("own", Some(1), None)));
    let sessions = [
        (config("unlisted", Some(1), None), vec![]),
        (config("own", Some(2), None), vec!["first.workers"]),
        (config("own", None, None), vec!["first", "first.workers"]),
        (
            config("own", Some(1), Some(1)),
            vec!["second", "second.workers"],
        ),
    ];
    let reports = sessions.map(|(config, overridden)| {
        let mut reports = parse(TestReporter::start(&app, &config).stop());
        reports[0]["overridden"] = overridden.into();
        reports
    });
    let place = Place::new();
    place.write("a.jsonl", place.in_version(2, &app)(reports.concat()));
    let csv = place.run("report a.jsonl --format csv").out;
    let rows = csv
        .lines()
        .filter_map(|row| row.strip_prefix("overridden,"));
    let expected = [
        "first,total,,1,0.250000,",
        "first.workers,total,,1,0.333333,",
        "plugin,total,,1,0.250000,",
        "second,total,,1,0.250000,",
    ];
    assert_eq!(Vec::from_iter(rows), expected);
}
