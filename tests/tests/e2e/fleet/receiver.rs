//! The receiver, with real hosts and under a crash.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use telemetry_tests::programs::{built, installed, scrubbed};
use tempfile::TempDir;

use super::{engine_manifest, stdout, telemetry, usage};

/// It gets SIGKILL when dropped.
pub struct Server(pub(super) Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub const RECEIVE: [&str; 5] = ["receive", "--out", "out", "--listen", "127.0.0.1:0"];

pub(super) fn receive(folder: &Path) -> (Server, String) {
    start(&mut telemetry(folder, &engine_manifest(), &RECEIVE))
}

pub fn start(command: &mut Command) -> (Server, String) {
    let mut receiver = Server(command.stdout(Stdio::piped()).spawn().unwrap());
    let line = BufReader::new(receiver.0.stdout.take().unwrap())
        .lines()
        .next();
    (
        receiver,
        line.unwrap().unwrap().replace("listening on http://", ""),
    )
}

fn is_acknowledged(address: &str, report: &str) -> bool {
    let answer = TcpStream::connect(address).and_then(|mut stream| {
        let length = report.len();
        let request = format!("POST /v1/reports HTTP/1.1\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{report}");
        stream.write_all(request.as_bytes())?;
        std::io::read_to_string(stream)
    });
    answer.is_ok_and(|answer| answer.starts_with("HTTP/1.1 204"))
}

pub(super) fn sample(folder: &Path) -> String {
    let file = folder.join("sample.jsonl");
    let mut engine = scrubbed(built("example-engine"), folder);
    engine
        .args(["serve", "--requests", "1"])
        .current_dir(folder);
    stdout(engine.env(
        "EXAMPLE_ENGINE_TELEMETRY_ENDPOINT",
        format!("file://{}", file.display()),
    ));
    let reports = fs::read_to_string(file).unwrap();
    reports.lines().next().unwrap().to_owned()
}

#[test]
fn real_hosts_give_the_known_counts() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let (mut receiver, address) = receive(folder);
    fs::write(
        folder.join("a.toml"),
        "tensor_parallel = 2\nattention_backend = 'triton'",
    )
    .unwrap();
    fs::write(
        folder.join("b.toml"),
        "tensor_parallel = 8\nattention_backend = 'secret'",
    )
    .unwrap();
    let launch = |config| {
        // A run is a session of its own once it has lasted 10 s. Nothing below depends on a stop.
        let mut engine = scrubbed(built("example-engine"), folder);
        engine.args([
            "serve",
            "--requests",
            "1",
            "--ttft-ms",
            "15000",
            "--config",
            config,
        ]);
        engine.env(
            "EXAMPLE_ENGINE_TELEMETRY_ENDPOINT",
            format!("http://{address}/v1/reports"),
        );
        stdout(engine.current_dir(folder));
    };
    thread::scope(|scope| {
        for config in ["a.toml", "a.toml", "b.toml"] {
            scope.spawn(move || launch(config));
        }
    });
    // A stop report may still be on its way to the disk, and must not be read in half.
    stdout(Command::new("sh").args(["-c", &format!("kill -TERM {}", receiver.0.id())]));
    assert!(receiver.0.wait().unwrap().success());
    let words = ["report", "out", "--min-count", "1", "--unit", "sessions"];
    let usage = usage(&mut telemetry(folder, &engine_manifest(), &words));

    assert_eq!(
        [
            &usage["totals"]["sessions"],
            &usage["totals"]["deployments"]
        ],
        [9, 3]
    );
    for (name, expected) in [
        ("attention", json!([["triton", 6]])),
        ("tensor_parallel", json!([[2, 6], [8, 3]])),
        ("role", json!([["decode", 3], ["prefill", 3], [null, 3]])),
        ("excluded_keys", json!([["attention_backend", 3]])),
    ] {
        let key = usage["keys"]
            .as_array()
            .unwrap()
            .iter()
            .find(|key| key["key"] == name);
        let values = key.unwrap()["values"].as_array().unwrap().iter();
        let found: Value = values
            .map(|named| json!([named["value"], named["sessions"]]))
            .collect();
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn every_acknowledged_report_outlives_kill_9() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let sample = &sample(folder);
    let session = serde_json::from_str::<Value>(sample).unwrap()["session"].take();
    let report = &|id: u64| sample.replace(session.as_str().unwrap(), &format!("{id:032x}"));
    let files = || {
        let paths = fs::read_dir(folder.join("out"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some())
    };

    let mut acknowledged = Vec::new();
    for round in 0..3 {
        let (receiver, address) = receive(folder);
        let (sender, ids) = mpsc::channel();
        thread::scope(|scope| {
            for client in 0..16 {
                let (sender, address) = (sender.clone(), &address);
                let own = ((round * 16 + client) << 32..)
                    .take_while(|id| is_acknowledged(address, &report(*id)));
                scope.spawn(move || own.for_each(|id| sender.send(id).unwrap()));
            }
            let _killed_under_load = receiver;
            acknowledged
                .extend((0..300).map(|_| ids.recv_timeout(Duration::from_secs(60)).unwrap()));
        });
        acknowledged.extend(ids.try_iter());
        // A kill seldom lands inside a write, so the tear is made here.
        let mut file = File::options()
            .append(true)
            .open(files().next().unwrap())
            .unwrap();
        file.write_all(&sample.as_bytes()[..700]).unwrap();
    }

    let (_receiver, address) = receive(folder);
    assert!(is_acknowledged(&address, &report(u64::MAX)));
    acknowledged.push(u64::MAX);
    assert!(
        stdout(&mut telemetry(
            folder,
            &engine_manifest(),
            &["validate", "out"]
        ))
        .ends_with(" 0 bad\n")
    );
    let stored: String = files()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let stored: HashSet<&str> = stored.lines().collect();
    assert!(acknowledged.iter().all(|id| stored.contains(&*report(*id))));
}

/// The page cache outlives a kill, so only a sync that fails can show that the answer waits for it.
#[test]
fn no_report_is_acknowledged_without_its_sync() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let sample = sample(folder);
    let mut strace = scrubbed(installed("strace"), folder);
    // With `-D`, the receiver itself is our child.
    strace.args("-D -f -o /dev/null -e inject=fdatasync:error=EIO:when=1".split(' '));
    strace
        .arg(built("telemetry"))
        .args(RECEIVE)
        .arg("--manifest")
        .arg(engine_manifest());
    let (_receiver, address) = start(strace.current_dir(folder));

    assert!(!is_acknowledged(&address, &sample));
    assert!(is_acknowledged(&address, &sample));
    let mut validate = telemetry(folder, &engine_manifest(), &["validate", "out"]);
    assert_eq!(stdout(&mut validate), "1 valid, 0 bad\n");
}
