//! `telemetry job` on a real server's run, and its page in a browser.

#![cfg(unix)]

#[expect(dead_code, reason = "only some of the made-up jobs are needed here")]
#[path = "../../../telemetry-cli/tests/job/planted.rs"]
mod planted;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, thread};

use serde_json::{Value, json};
use telemetry_tests::programs::{built, scrubbed};
use tempfile::TempDir;

use self::planted::{Job, Stall};
use crate::browser::Browser;

fn job(folder: &Path, options: &[&str]) -> Vec<u8> {
    let mut command = scrubbed(built("telemetry"), folder);
    let output = command
        .arg("job")
        .arg(folder)
        .args(options)
        .output()
        .unwrap();
    assert!(!output.stdout.is_empty(), "{output:?}");
    output.stdout
}

fn page(folder: &Path, options: &[&str]) -> PathBuf {
    let path = folder.join("job.html");
    fs::write(
        &path,
        job(folder, &[&["--format", "html"], options].concat()),
    )
    .unwrap();
    path
}

#[test]
fn a_run_with_no_config_shows_why_its_slowest_request_was_slow() {
    let home = TempDir::new().unwrap();
    let mut run = scrubbed(built("telemetry"), home.path());
    run.current_dir(&home)
        .args(["run", "--"])
        .arg(built("example-server"))
        .arg("127.0.0.1:0");
    let mut run = run.stdout(Stdio::piped()).spawn().unwrap();
    let mut url = String::new();
    BufReader::new(run.stdout.take().unwrap())
        .read_line(&mut url)
        .unwrap();
    let ask = |line: &str| {
        let mut stream = TcpStream::connect(url.trim().trim_start_matches("http://")).unwrap();
        write!(
            stream,
            "{line} HTTP/1.1\r\nhost: test\r\nconnection: close\r\nx-trace-id: {line}\r\n\r\n"
        )
        .unwrap();
        stream.read_exact(&mut [0; 12]).unwrap();
        stream
    };
    let finish = |mut stream: TcpStream| stream.read_to_end(&mut Vec::new()).unwrap();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                (0..4)
                    .map(|_| finish(ask("GET /generate/10")))
                    .sum::<usize>()
            });
        }
    });
    let victim = ask("GET /generate/40");
    finish(ask("POST /compact"));
    finish(victim);
    drop(ask("GET /generate/200"));
    finish(ask("GET /generate/10"));
    let _open = ask("GET /generate/1000");
    Command::new("kill")
        .arg(run.id().to_string())
        .status()
        .unwrap();
    assert!(run.wait().unwrap().success());

    let mut folders = fs::read_dir(home.path().join("telemetry-jobs")).unwrap();
    let folder = folders
        .find_map(|it| Some(it.unwrap().path()).filter(|it| it.is_dir()))
        .unwrap();
    let answer: Value = serde_json::from_slice(&job(&folder, &["--format", "json"])).unwrap();
    let slowest = &answer["requests"]["slowest"][0];
    let outcomes = ["ok", "cancelled", "aborted"].map(|name| &answer["requests"]["outcomes"][name]);
    assert_eq!(
        (&answer["warnings"], json!(outcomes)),
        (&json!([]), json!([14, 1, 1]))
    );
    assert_eq!(slowest["trace_id"], "GET /generate/40");
    let causes = [0, 1].map(|at| {
        (
            slowest["causes"][at]["name"].as_str(),
            slowest["causes"][at]["own"].as_bool(),
        )
    });
    assert_eq!(
        causes,
        [
            (Some("cache.compact"), Some(false)),
            (Some("decode"), Some(true))
        ],
        "{slowest}"
    );
}

#[test]
fn the_page_has_one_time_axis_for_every_row() {
    let folder = Job::server(1, 1.0, Stall::Beside("compact", "overhead")).folder();
    let mut browser = Browser::start(folder.path());
    browser.screen(1280, "light", 16);
    browser.open(&page(folder.path(), &[]));
    assert_eq!(browser.count("Network.requestWillBeSent"), 1);
    assert!(browser.text("#findings").contains("cause is compact"));
    let readings = |browser: &mut Browser| {
        browser.eval("Object.fromEntries(all('.lane').map((lane) => [lane.firstChild.textContent, lane.querySelector('.reading').textContent]))")
    };

    // It opens in the middle of the slowest request, which is in the stall.
    let stalled = readings(&mut browser);
    let time = stalled["tokens"]
        .as_str()
        .unwrap()
        .split_once(" s:")
        .unwrap()
        .0;
    assert!(
        (5.0..5.8).contains(&time.parse::<f64>().unwrap()),
        "{stalled}"
    );
    for (lane, reading) in [
        ("tokens", "110 token a second"),
        ("queue.depth", "8 at most"),
        ("ttft", "0.06 s on average"),
        ("node1 GPU 0 busy", "0 %"),
    ] {
        assert_eq!(stalled[lane], format!("{time} s: {reading}"));
    }
    browser.click(".lane [role=slider]", 0.201);
    let calm = readings(&mut browser);
    assert_eq!(calm["node1 GPU 0 busy"], "2.40 s: 96 %");
    assert_eq!(calm["rank 0"], "2.40 s: 100% productive, 0% other, 0% idle");
    let in_flight = |readings: &Value| {
        readings["in flight"]
            .as_str()
            .unwrap()
            .split(' ')
            .nth(2)
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    assert!(
        in_flight(&calm) < 4.0 && in_flight(&stalled) > 5.0,
        "{calm} {stalled}"
    );
    browser.press(".lane [role=slider]", &["ArrowRight"]);
    assert_eq!(readings(&mut browser)["node1 GPU 0 busy"], "2.46 s: 96 %");
    browser.click("#slowest a", 0.5);
    assert_eq!(readings(&mut browser), stalled);

    for (width, scheme) in [(1280, "dark"), (390, "light")] {
        browser.screen(width, scheme, 16);
        let edges = "new Set(all('#clock .axis, [role=slider]').map((it) => it.getBoundingClientRect()).map((it) => `${it.left} ${it.right}`)).size";
        assert_eq!(browser.eval(edges), 1);
        browser.assert_readable();
    }
}

#[test]
fn a_long_run_has_clock_times_and_a_long_name_is_readable_on_a_phone() {
    const NAME: &str = "llamacpp:tokens_predicted_seconds_total_42";
    let mut job = Job::trainer(0, "idle", |_| [0.01, 0.1]);
    job.ending = json!({"ended_ms": (job.began + 258_000) * 1000});
    let folder = job.folder();
    let metrics = folder.path().join("otel/metrics.jsonl");
    let renamed = fs::read_to_string(&metrics)
        .unwrap()
        .replace("queue.depth", NAME);
    fs::write(metrics, renamed).unwrap();

    let mut browser = Browser::start(folder.path());
    browser.screen(390, "light", 16);
    browser.open(&page(folder.path(), &[]));
    let ticks = browser.eval("all('#clock small').map((it) => it.textContent)");
    assert_eq!([&ticks[0], &ticks[4]], ["09-21 14:13", "09-24 13:53"]);
    let heights = browser
        .eval("all('.lane > span, .lane .reading, #metrics th').map((it) => it.offsetHeight)");
    let heights: Vec<u32> = serde_json::from_value(heights).unwrap();
    assert!(
        heights.len() > 10 && heights.iter().all(|it| *it < 60),
        "{heights:?}"
    );
    assert_eq!(browser.overflow(), 0);
}

#[test]
fn names_and_ids_stay_text_and_the_page_fits_a_phone() {
    const HOSTILE: &str =
        "</script><img/src=x/onerror=document.title=1>'\"&amp;WWWWWWWWWWWWWWWWWWWWWWWW";
    let mut this = Job::server(1, 1.5, Stall::Beside(HOSTILE, HOSTILE));
    this.id = HOSTILE;
    this.rows
        .iter_mut()
        .for_each(|row| row["trace_id"] = json!(HOSTILE));
    let (folder, base) = (this.folder(), Job::server(2, 1.0, Stall::None).folder());
    let metrics = folder.path().join("otel/metrics.jsonl");
    let renamed = fs::read_to_string(&metrics)
        .unwrap()
        .replace("\"tokens\"", &json!(HOSTILE).to_string());
    fs::write(metrics, renamed).unwrap();

    let mut browser = Browser::start(folder.path());
    browser.open(&page(
        folder.path(),
        &["--against", base.path().to_str().unwrap()],
    ));
    for part in [
        "h1",
        "#findings",
        "#timeline",
        "#slowest p",
        "#slowest tbody",
    ] {
        assert!(browser.text(part).contains(HOSTILE), "{part}");
    }
    assert_eq!(browser.eval("all('img, script').length"), 1);
    for font_size in [16, 20, 32] {
        browser.screen(390, "light", font_size);
        assert_eq!(browser.overflow(), 0, "at {font_size} px");
    }
}
