//! `telemetry sql` gives the counts of `telemetry report --min-count 1`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, mpsc};

use serde_json::{Value, json};
use telemetry_core::__simulation::{Computer, Response};
use telemetry_core::review::folder_of;
use telemetry_core::testing::TestReporter;
use telemetry_core::{App, Outcome, Telemetry};
use telemetry_tests::everything::Everything;
use telemetry_tests::programs::installed;
use tempfile::TempDir;

use super::same_counts::{assert_same_counts, fill};
use super::{demo, demo_with, on_demo, stdout, telemetry};

const DAY: u64 = 86_400;

fn assert_same_numbers(folder: &Path, program: impl Fn(&[&str]) -> Command, questions: &[&str]) {
    fill(folder, &program);
    assert_same_counts(folder, &program, questions);
}

/// The requests of so many installs, each of which is played from its second day on.
fn installs<C: Telemetry, E: Telemetry>(
    count: u64,
    app: App<C, E>,
    first: &C,
    mut play: impl FnMut(&Computer, u64),
) -> String {
    let (receiver, requests) = mpsc::channel();
    let network = Arc::new(move |body: &str, _| {
        receiver.send(format!("{}\n", body.trim_end())).unwrap();
        Response::Status(204)
    });
    for seed in 0..count {
        let computer = Computer::new(seed, 20_000 * DAY, network.clone());
        computer.start(app.reporter(), first, None, None).exit();
        computer.set_clock(computer.now() + DAY + seed * 30_000);
        play(&computer, seed);
        computer.set_clock(computer.now() + DAY);
        assert!(computer.upload(&app));
    }
    requests.try_iter().collect()
}

#[test]
fn the_fleet_gives_the_same_numbers() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    demo(folder);
    stdout(Command::new(installed("gzip")).arg(folder.join("reports/simulated-fleet.jsonl")));
    assert_same_numbers(
        folder,
        |words| on_demo(folder, words),
        &[
            "",
            "--by week",
            "--by version",
            "--unit setups",
            "--unit deployments --by version",
            "--by day --where version>=0.3.0-rc.1 --where role=decode",
            "--where version!=0.2.1",
            "--where role=decode",
            "--where outcome=panic",
            "--where site=c60:3:34",
            "--where age=new --where tensor_parallel<4",
            "--where server.tool_parsers=json --where pipeline_stages=1",
            "--where attention_backend=(excluded)",
            "--where kv_cache.offload.cpu.bytes>=17179869184 --where overridden!=enforce_eager",
            "--where event!=model_loaded --where panicked=false",
        ],
    );
}

#[test]
fn a_daily_tool_gives_the_same_numbers() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    demo_with(folder, "--daily --users 12 --surveyed 0");
    assert_same_numbers(
        folder,
        |words| on_demo(folder, words),
        &["", "--where entry=bench --by week"],
    );
}

#[test]
fn answers_alone_give_the_same_numbers() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    demo_with(folder, "--users 0 --surveyed 500");
    assert_same_numbers(folder, |words| on_demo(folder, words), &[""]);
}

#[test]
fn awkward_keys_and_changed_types_give_the_same_numbers() {
    #[derive(Telemetry)]
    struct Earlier {
        /// It's `quoted`; \ and ends a statement;
        #[telemetry]
        backend: u8,
    }
    const NEW: App<Everything> = App::new("it's", "2.0.0");
    const OLD: App<Earlier> = App::new("it's", "1.0.0");

    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("new.json"), &folder_of(&NEW, folder).files[0].1).unwrap();
    fs::write(folder.join("old.json"), &folder_of(&OLD, folder).files[0].1).unwrap();
    let mut reports = TestReporter::start(&OLD, &Earlier { backend: 7 }).stop();
    for seed in 0..30 {
        let reporter = TestReporter::start(&NEW, &Everything::from_seed(seed));
        reporter.update(&Everything::from_seed(seed + 100));
        reports.extend(reporter.stop());
    }
    let marked = installs(20, NEW, &Everything::from_seed(0), |computer, seed| {
        for seed in [seed, seed + 100] {
            computer
                .start(NEW.reporter(), &Everything::from_seed(seed), None, None)
                .exit();
        }
    });
    reports.extend(marked.lines().map(String::from));
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(
        folder.join("reports/a.jsonl"),
        format!("\u{feff}{}", reports.join("\r\n\r\n")),
    )
    .unwrap();
    let program = |words: &[&str]| {
        telemetry(
            folder,
            "new.json".as_ref(),
            &[words, &["--manifest", "old.json"]].concat(),
        )
    };
    assert_same_numbers(
        folder,
        program,
        &["", "--unit sessions", "--where backend=7"],
    );
}

#[test]
fn wrong_clocks_give_the_same_numbers() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Config {
        length: u32,
        ratio: f64,
    }
    const APP: App<Config> = App::new("acme", "1.0.0");
    const YEAR: u32 = 31_557_600;

    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("app.json"), &folder_of(&APP, folder).files[0].1).unwrap();
    let mut lines = String::new();
    for session in 0..10 {
        let length = if session == 0 { 34_000 } else { 32_768 };
        let ratio = if session < 4 { 0.95 } else { 1.0 };
        let start = &TestReporter::start(&APP, &Config { length, ratio }).stop()[0];
        let mut report: Value = serde_json::from_str(start).unwrap();
        for year in 0..=u32::MAX / YEAR {
            (report["seq"], report["time"]) = (json!(year), json!(year * YEAR));
            lines += &format!("{report}\n");
        }
    }
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(folder.join("reports/a.jsonl"), lines).unwrap();
    let program = |words: &[&str]| telemetry(folder, "app.json".as_ref(), words);
    assert_same_numbers(folder, program, &[""]);
}

#[test]
fn new_buckets_and_mixed_deployments_give_the_same_numbers() {
    #[derive(Telemetry)]
    struct Earlier {
        #[telemetry]
        size: u64,
        #[telemetry]
        sizes: Vec<u64>,
    }
    #[derive(Telemetry)]
    struct Later {
        #[telemetry(bucket = [8, 64])]
        size: u64,
        #[telemetry(bucket = [8, 64])]
        sizes: Vec<u64>,
    }
    const OLD: App<Earlier> = App::new("acme", "1.0.0");
    const NEW: App<Later> = App::new("acme", "2.0.0");

    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("old.json"), &folder_of(&OLD, folder).files[0].1).unwrap();
    fs::write(folder.join("new.json"), &folder_of(&NEW, folder).files[0].1).unwrap();
    let (mut rng, mut lines) = (fastrand::Rng::with_seed(1), String::new());
    for session in 0..120 {
        let [size, other] = [(); 2].map(|()| rng.choice([1, 7, 8, 63, 64, u64::MAX]).unwrap());
        let sizes = vec![other; rng.usize(..3)];
        let reports = match rng.bool() {
            true => TestReporter::start(&OLD, &Earlier { size, sizes }).stop(),
            false => TestReporter::start(&NEW, &Later { size, sizes }).stop(),
        };
        for report in &reports[usize::from(session % 9 == 0)..] {
            let mut report: Value = serde_json::from_str(report).unwrap();
            report["deployment"] = json!(format!("{:032x}", session % 40));
            report["time"] = json!(rng.u32(..4) * 60);
            lines += &format!("{report}\n");
        }
    }
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(folder.join("reports/a.jsonl"), lines).unwrap();
    let program = |words: &[&str]| {
        telemetry(
            folder,
            "new.json".as_ref(),
            &[words, &["--manifest", "old.json"]].concat(),
        )
    };
    assert_same_numbers(
        folder,
        program,
        &[
            "",
            "--unit deployments",
            "--where size>=8",
            "--where sizes=8..64",
        ],
    );
}

#[test]
fn groups_of_tallies_and_snapshots_give_the_same_numbers() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Config {
        threads: u8,
    }
    #[derive(Telemetry)]
    enum Event {
        #[telemetry(tally)]
        Search {
            #[telemetry(by, allow = ["it's", "b"])]
            route: Option<&'static str>,
            #[telemetry(by)]
            cached: bool,
            #[telemetry(histogram, sum, max)]
            offset: i64,
            #[telemetry(sum)]
            score: f64,
        },
        #[telemetry(snapshot)]
        Index {
            #[telemetry(by)]
            quantized: bool,
            #[telemetry(histogram, sum, max)]
            documents: u64,
        },
    }
    const APP: App<Config, Event> = App::new("acme", "1.0.0").entries(&["build", "test"]);

    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("app.json"), &folder_of(&APP, folder).files[0].1).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let lines = installs(25, APP, &Config { threads: 1 }, |computer, _| {
        for _ in 0..4 {
            let mut indexes = rng.fork();
            let builder = APP.reporter().entry(rng.choice(["build", "test"]).unwrap());
            let builder = builder.before_report(move |handle| {
                for _ in 0..indexes.u8(..3) {
                    let (quantized, documents) = (indexes.u8(..9) == 0, indexes.u64(..5) << 51);
                    handle.record(&Event::Index {
                        quantized,
                        documents,
                    });
                }
            });
            let mut process = computer.start(
                builder,
                &Config {
                    threads: rng.u8(..3),
                },
                None,
                None,
            );
            for _ in 0..rng.u8(..4) {
                process.record(&Event::Search {
                    route: rng
                        .choice([
                            None,
                            Some("it's"),
                            Some("it's"),
                            Some("b"),
                            Some("unlisted"),
                        ])
                        .unwrap(),
                    cached: rng.u8(..5) == 0,
                    offset: rng.i64(-2..9),
                    score: f64::from(rng.u8(..9)) / 4.0,
                });
                process.update(&Config {
                    threads: rng.u8(..3),
                });
                process.run_until(computer.now() + rng.choice([1, 9000]).unwrap());
            }
            process.finish(rng.choice([Outcome::Ok, Outcome::Error]).unwrap());
            process.exit();
        }
    });
    fs::create_dir(folder.join("reports")).unwrap();
    fs::write(folder.join("reports/a.jsonl"), lines).unwrap();
    assert_same_numbers(
        folder,
        |words| telemetry(folder, "app.json".as_ref(), words),
        &[
            "",
            "--unit sessions",
            "--unit deployments",
            "--where threads=1 --by week",
        ],
    );
}
