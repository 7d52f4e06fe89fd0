//! What the Worker takes, keeps and gives out.

use std::io::Read;
use std::time::SystemTime;

use flate2::read::GzEncoder;
use serde_json::json;
use tempfile::TempDir;

use super::worker::{TOKEN, Worker};
use super::{first_release, numbered_report, stored};
use crate::cargo::run;
use crate::fleet::stdout;

#[test]
fn it_has_the_limits_of_receive_and_keeps_only_bodies() {
    let (mut worker, report) = (Worker::start(), numbered_report(1));
    let largest = " ".repeat((256 << 10) - report.len()) + &report;
    let mut gzip = Vec::new();
    let mut encoder = GzEncoder::new(report.as_bytes(), flate2::Compression::fast());
    encoder.read_to_end(&mut gzip).unwrap();
    let telling = ["-A", "CANARY", "-H", "CF-Connecting-IP: 192.0.2.7"];
    let chunked = ["-H", "Transfer-Encoding: chunked"];
    for (answer, expected) in [
        (
            worker.post_with(format!("\u{feff}\r\n{report}\r\n"), &telling),
            "204,",
        ),
        (worker.post(&largest), "204,"),
        (worker.post(b"{\xff"), "204,"),
        (worker.post(format!("{largest} ")), "413,"),
        (worker.post_with(format!("{largest} "), &chunked), "413,"),
        (worker.post(gzip), "415,"),
        (worker.post("name=CANARY"), "400,"),
        (worker.post(""), "400,"),
        (worker.curl("/v1/{reports,pull}", &[]), "405,405,"),
        (worker.curl("/", &[]), "404,"),
    ] {
        assert_eq!(answer, expected);
    }
    let tables = "SELECT name FROM sqlite_master WHERE name NOT LIKE '_cf_%' ORDER BY 1";
    assert_eq!(
        worker.sql(tables),
        json!([{"name": "bodies"}, {"name": "own"}])
    );
    let row = worker.sql("SELECT * FROM bodies")[0].take();
    assert!(
        row.as_object()
            .unwrap()
            .keys()
            .all(|key| key == "id" || key == "gzip")
    );

    let folder = TempDir::new().unwrap();
    let pulled = stdout(&mut worker.pull(folder.path(), &first_release("manifest.json")));
    assert_eq!(pulled, "2 stored, 0 waiting for a manifest, 1 invalid\n");
    assert_eq!(stored(&folder.path().join("pulled")), [&*report; 2]);

    worker.sql(
        "CREATE TRIGGER broken BEFORE INSERT ON bodies BEGIN SELECT RAISE(ABORT, 'full'); END",
    );
    assert_eq!(worker.post(&report), "503,");
    assert_eq!(
        worker.sql("SELECT count(*) AS n FROM bodies"),
        json!([{"n": 3}])
    );
}

#[test]
fn past_the_quota_a_sender_is_told_to_wait_until_midnight() {
    let mut worker = Worker::with(&json!({"DAILY_QUOTA_MB": 0.000_5}));
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    if now() % 86_400 > 86_340 {
        std::thread::sleep(std::time::Duration::from_secs(61));
    }
    // The smallest body takes 256 bytes of the quota.
    assert_eq!(worker.post("{}") + &worker.post("{}"), "204,204,");
    let (before, answer) = (now(), worker.post("{}"));
    let wait = answer.strip_prefix("429").expect(&answer);
    let wait: u64 = wait.trim_end_matches(',').parse().unwrap();
    assert!((before..=now()).any(|time| (time + wait).is_multiple_of(86_400)));
    worker.pass_days(1);
    assert_eq!(worker.post("{}"), "204,");
}

#[test]
fn a_flood_from_one_address_holds_no_other_back() {
    let worker = Worker::start();
    // The flood can span two of the limit's minutes.
    let from = |address, path| worker.curl(path, &["-d", "x", "-H", address]);
    let flood = from("CF-Connecting-IP: 192.0.2.7", "/v1/reports?[1-700]");
    assert!(
        flood.starts_with(&"400,".repeat(300)) && flood.contains("42960,"),
        "{flood}"
    );
    assert_eq!(from("CF-Connecting-IP: 192.0.2.8", "/v1/reports"), "400,");
}

#[test]
fn only_a_long_secret_gets_reports_out() {
    let folder = TempDir::new().unwrap();
    for (variables, token) in [
        (json!({"TELEMETRY_PULL_TOKEN": TOKEN}), &TOKEN[1..]),
        (json!({"TELEMETRY_PULL_TOKEN": "short"}), "short"),
        (json!({}), "undefined"),
    ] {
        let worker = Worker::with(&variables);
        assert_eq!(worker.post(numbered_report(1)), "204,");
        for header in ["Authorization:", "Authorization: Bearer "] {
            assert_eq!(worker.curl("/v1/pull", &["-d", "", "-H", header]), "401,");
        }
        let mut pull = worker.pull(folder.path(), &first_release("manifest.json"));
        let (succeeded, printed) = run(pull.env("TELEMETRY_PULL_TOKEN", token));
        assert!(
            !succeeded && printed.contains("refused the token"),
            "{printed}"
        );
    }
}

#[test]
fn it_forgets_after_its_days_and_a_pull_goes_on() {
    let (mut worker, folder) = (Worker::start(), TempDir::new().unwrap());
    let forget =
        |worker: &Worker| assert_eq!(worker.curl("/cdn-cgi/handler/scheduled", &[]), "200,");
    let pull =
        |worker: &Worker| run(&mut worker.pull(folder.path(), &first_release("manifest.json")));
    forget(&worker);
    worker.post(numbered_report(1));
    worker.pass_days(2);
    worker.post(numbered_report(2));
    worker.pass_days(59);
    forget(&worker);
    let (succeeded, printed) = pull(&worker);
    assert!(succeeded && !printed.contains("KEEP_DAYS"), "{printed}");

    worker.pass_days(2);
    forget(&worker);
    assert_eq!(worker.sql("SELECT * FROM bodies"), json!([]));
    worker.post(numbered_report(3));
    let (succeeded, printed) = pull(&worker);
    assert!(succeeded && printed.contains("KEEP_DAYS"), "{printed}");
    worker.post(numbered_report(4));
    assert!(!pull(&worker).1.contains("KEEP_DAYS"));
    assert_eq!(
        stored(&folder.path().join("pulled")),
        [2, 3, 4].map(numbered_report)
    );

    let (succeeded, printed) = pull(&Worker::start());
    assert!(
        !succeeded && printed.contains("another database"),
        "{printed}"
    );
}
