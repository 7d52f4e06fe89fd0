//! The receiver, over real connections.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use telemetry_core::testing::TestReporter;

use crate::host::{APP, CANARY, Draft, OLD, Place, usual};

const RECEIVE: &str = "receive --out out --listen 127.0.0.1:0";

struct Receiver {
    process: Child,
    address: String,
}

impl Receiver {
    fn start(mut command: Command) -> Self {
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next();
        let address = line.unwrap().unwrap().replace("listening on http://", "");
        Self { process, address }
    }

    fn send(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    fn get(&self, path: &str) -> String {
        answer(self.send(&format!("GET {path} HTTP/1.1\r\nConnection: close\r\n\r\n")))
    }

    fn post(&self, body: &str) -> String {
        answer(self.send(&(head(body.len(), "") + body)))
    }

    fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.process.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    /// What it logged, once it has ended well.
    fn log(mut self) -> String {
        let log = std::io::read_to_string(self.process.stderr.take().unwrap()).unwrap();
        assert!(self.process.wait().unwrap().success(), "{log}");
        log
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn head(length: usize, more: &str) -> String {
    format!(
        "POST /v1/reports?{CANARY} HTTP/1.1\r\nConnection: close\r\nUser-Agent: {CANARY}\r\n{more}Content-Length: {length}\r\n\r\n"
    )
}

/// From the status code on.
fn answer(stream: TcpStream) -> String {
    std::io::read_to_string(stream)
        .unwrap()
        .replacen("HTTP/1.1 ", "", 1)
}

fn stored(place: &Place) -> String {
    let mut files: Vec<_> = fs::read_dir(place.path("out"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

fn reports() -> Vec<String> {
    TestReporter::start(&APP, &usual()).stop()
}

#[test]
fn only_checked_canonical_reports_leave_a_trace() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(&format!("{RECEIVE} --manifest old.json")));
    let (new, old) = (
        reports().remove(0),
        TestReporter::start(&OLD, &Draft { tokens: 3 })
            .stop()
            .remove(0),
    );
    let pretty = format!(
        "{:#}",
        serde_json::from_str::<serde_json::Value>(&new).unwrap()
    );
    let chunked = format!(
        "POST /v1/reports HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n50000\r\n{}",
        " ".repeat(0x50000)
    );
    let answers = [
        ("204", receiver.post(&pretty)),
        (
            "204",
            receiver.post(&(" ".repeat((256 << 10) - old.len()) + &old)),
        ),
        (
            "413",
            receiver.post(&(" ".repeat((256 << 10) + 1 - old.len()) + &old)),
        ),
        ("413", answer(receiver.send(&head(1 << 40, "")))),
        ("413", answer(receiver.send(&chunked))),
        ("422", receiver.post(&new.replace("triton", CANARY))),
        ("400", receiver.post(CANARY)),
        ("404", receiver.get(&format!("/{CANARY}"))),
        ("405", receiver.get("/v1/reports")),
        ("200", receiver.get("/health")),
        ("200", receiver.get("/metrics")),
    ];
    for (status, answer) in &answers {
        assert!(
            answer.starts_with(status) && !answer.contains(CANARY),
            "{answer}"
        );
    }
    for (outcome, count) in [
        ("stored", 2),
        ("too_large", 3),
        ("undeclared", 1),
        ("malformed", 1),
    ] {
        assert!(
            answers[10]
                .1
                .contains(&format!("{{outcome=\"{outcome}\"}} {count}\n"))
        );
    }
    assert_eq!(stored(&place), format!("{new}\n{old}\n"));
    receiver.terminate();
    assert_eq!(receiver.log(), "draining\n");
}

#[test]
fn a_full_disk_gives_503_and_leaves_whole_lines() {
    let place = Place::new();
    // A limit on the size of files makes a write stop midway, as a full disk does.
    let mut limited = Command::new("sh");
    let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {RECEIVE} --manifest new.json");
    limited
        .args(["-c", &script, env!("CARGO_BIN_EXE_telemetry")])
        .current_dir(place.path(""));
    let (receiver, report) = (Receiver::start(limited), reports().remove(0));

    let answers: Vec<String> = (0..20).map(|_| receiver.post(&report)).collect();
    let kept = answers
        .iter()
        .filter(|answer| answer.starts_with("204"))
        .count();
    assert!(kept > 0 && answers.iter().any(|answer| answer.starts_with("503")));
    assert_eq!(stored(&place), format!("{report}\n").repeat(kept));

    fs::rename(place.path("out"), place.path("archive")).unwrap();
    fs::create_dir(place.path("out")).unwrap();
    assert!(receiver.post(&report).starts_with("204"));
    assert_eq!(stored(&place), format!("{report}\n"));
}

#[test]
fn a_second_receiver_is_turned_away() {
    let place = Place::new();
    let first = Receiver::start(place.command(RECEIVE));
    let second = place.run(RECEIVE);
    assert!(
        second.code == 2 && second.err.contains("another receiver"),
        "{}",
        second.err
    );
    let third = place.run(&format!(
        "receive --out elsewhere --listen {}",
        first.address
    ));
    assert!(
        third.code == 2 && third.err.contains("--listen"),
        "{}",
        third.err
    );
}

#[test]
fn slow_clients_give_up_their_place() {
    let place = Place::new();
    let receiver =
        Receiver::start(place.command(&format!("{RECEIVE} --timeout 1 --max-connections 1")));
    let slow_body = receiver.send(&(head(100, "") + "{"));
    let slow_head = receiver.send("POST /v1/rep");
    let metrics = receiver.get("/metrics");
    // It was answered only after the first had timed out, and with neither still open.
    assert!(metrics.contains("{outcome=\"too_slow\"} 1\n"), "{metrics}");
    assert!(
        metrics.contains("\ntelemetry_receiver_connections 1\n"),
        "{metrics}"
    );
    assert!(answer(slow_body).starts_with("408"));
    assert!(!answer(slow_head).starts_with('2'));
}

#[test]
fn sigterm_lets_a_request_finish() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(&format!("{RECEIVE} --timeout 600")));
    let report = reports().remove(0);
    let _idle = receiver.send("");
    let mut stream = receiver.send(&head(report.len(), "Expect: 100-continue\r\n"));
    stream
        .read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();

    receiver.terminate();
    let is_closed = |_| {
        sleep(Duration::from_millis(100));
        TcpStream::connect(&receiver.address).is_err()
    };
    assert!((0..600).any(is_closed));
    stream.write_all(report.as_bytes()).unwrap();
    assert!(answer(stream).starts_with("204"));
    receiver.log();
    assert_eq!(stored(&place), report + "\n");
}
