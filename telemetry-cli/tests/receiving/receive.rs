//! The receiver, over real connections.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use flate2::read::{GzEncoder, ZlibEncoder};

use crate::host::{CANARY, Place};
use crate::receiver::{RECEIVE, Receiver, answer, head, old_report, reports, stored, wait_until};

#[test]
fn only_checked_canonical_reports_leave_a_trace() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(&format!("{RECEIVE} --manifest old.json")));
    let (new, old) = (reports().remove(0), old_report());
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
        ("413", answer(receiver.send(head(1 << 40, "")))),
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
    receiver.signal("TERM");
    assert_eq!(receiver.log(), "draining\n");
}

#[test]
fn a_request_holds_many_reports_and_is_stored_whole_or_not_at_all() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(&format!("{RECEIVE} --manifest old.json")));
    let (new, old) = (reports().remove(0), old_report());
    let undeclared = new.replace("triton", CANARY);
    for (status, line, body) in [
        ("422", 3, format!("{new}\n\n{undeclared}\n{old}\n")),
        ("400", 1, format!("{}\n{old}", &new[..40])),
        ("400", 2, format!("{new}\r\n{old}{old}")),
    ] {
        let answer = receiver.post(&body);
        assert!(
            answer.starts_with(status) && answer.contains(&format!("line {line}: ")),
            "{answer}"
        );
        assert!(!answer.contains(CANARY));
    }
    assert!(receiver.post("\n\r\n").starts_with("400"));
    assert!(
        receiver
            .post(&format!("{old}\n").repeat((256 << 10) / old.len() + 1))
            .starts_with("413")
    );
    assert_eq!(stored(&place), "");

    for body in [
        format!("{new}\n{old}"),
        format!("\u{feff}\r\n{new}\r\n \r\n{old}\r\n\r\n"),
    ] {
        assert!(receiver.post(&body).starts_with("204"));
    }
    assert_eq!(stored(&place), format!("{new}\n{old}\n").repeat(2));
    assert_eq!(receiver.metric("reports_total{outcome=\"stored\"}"), 4);
}

#[test]
fn past_the_quota_a_sender_is_told_to_wait_until_midnight() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(&format!("{RECEIVE} --daily-quota 1B")));
    let two = format!("{}\n", reports()[0]).repeat(2);
    assert!(receiver.post(&two).starts_with("204"));
    assert_eq!(stored(&place), two);

    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let before = now();
    // If a day has just begun, the first of these fills it.
    let answer = [(); 2].map(|()| receiver.post(&two))[1].clone();
    let wait = answer
        .lines()
        .find_map(|line| line.strip_prefix("retry-after: "));
    let wait: u64 = wait.expect(&answer).parse().unwrap();
    assert!(wait <= 86_400 && (before..=now()).any(|time| (time + wait).is_multiple_of(86_400)));
}

#[test]
fn a_full_disk_gives_503_and_leaves_whole_lines() {
    let place = Place::new();
    // A limit on the size of files makes a write stop midway, as a full disk does.
    let mut limited = Command::new("sh");
    let script = format!("ulimit -f 8; exec \"$0\" {RECEIVE} --manifest new.json");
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
fn slow_clients_time_out() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(&format!("{RECEIVE} --timeout 1")));
    let slow_body = receiver.send(head(100, "") + "{");
    let slow_head = receiver.send("POST /v1/rep");
    assert!(answer(slow_body).starts_with("408"));
    assert!(!answer(slow_head).starts_with('2'));
    assert_eq!(receiver.metric("reports_total{outcome=\"too_slow\"}"), 1);
    assert_eq!(receiver.metric("displaced_connections_total"), 0);
}

#[test]
fn idle_connections_make_way() {
    for sent in [
        "",
        "POST /v1/rep",
        "GET /health HTTP/1.1\r\n\r\n",
        &(head(100, "") + "{"),
    ] {
        let place = Place::new();
        // No timeout frees a place before the client gives up.
        let words = format!("{RECEIVE} --timeout 3600 --max-connections 4");
        let receiver = Receiver::start(place.command(&words));
        let _idle = [(); 4].map(|()| receiver.send(sent));
        assert!(receiver.post(&reports()[0]).starts_with("204"), "{sent}");
        assert!(receiver.metric("displaced_connections_total") > 0);
        assert!(receiver.metric("connections") <= 4);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_body_in_chunks_of_one_byte_takes_no_more_memory_than_a_whole_one() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(&format!("{RECEIVE} --timeout 600")));
    let peak_kib = || -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", receiver.process.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak.unwrap().trim_end_matches("kB").trim().parse().unwrap()
    };
    let report = reports().remove(0);
    let body = " ".repeat((256 << 10) - report.len()) + &report;
    assert!(receiver.post(&body).starts_with("204"));
    let before = peak_kib();

    let mut request =
        b"POST /v1/reports HTTP/1.1\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
            .to_vec();
    request.extend(
        body.bytes()
            .flat_map(|byte| [b'1', b'\r', b'\n', byte, b'\r', b'\n']),
    );
    request.extend(b"0\r\n\r\n");
    assert!(answer(receiver.send(request)).starts_with("204"));
    assert_eq!(stored(&place), format!("{report}\n").repeat(2));
    // Keeping the chunks takes over 8 MiB.
    assert!(peak_kib() < before + 4096, "{before} to {}", peak_kib());
}

#[test]
fn a_compressed_body_gives_415() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(RECEIVE));
    let report = reports().remove(0);
    let (plain, level) = (report.as_bytes(), flate2::Compression::fast());
    let (mut gzip, mut zlib) = (Vec::new(), Vec::new());
    GzEncoder::new(plain, level).read_to_end(&mut gzip).unwrap();
    ZlibEncoder::new(plain, level)
        .read_to_end(&mut zlib)
        .unwrap();
    for (status, header, body) in [
        ("415", "Content-Encoding: gzip\r\n", &*gzip),
        ("415", "", &gzip),
        ("415", "content-encoding: deflate\r\n", &zlib),
        ("400", "Content-Encoding: Identity\r\n", b"{"),
        ("204", "Content-Encoding: UTF-8\r\n", plain),
    ] {
        let answer = answer(receiver.send([head(body.len(), header).as_bytes(), body].concat()));
        assert!(answer.starts_with(status), "{header}{answer}");
    }
    assert_eq!(receiver.metric("reports_total{outcome=\"compressed\"}"), 3);
}

#[test]
fn the_daily_quota_outlasts_a_restart() {
    // The test must lie within one day.
    let left_of_day = 86_400 - SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() % 86_400;
    if left_of_day < 60 {
        sleep(Duration::from_secs(left_of_day));
    }
    let (place, report) = (Place::new(), reports().remove(0));
    let quota = 2 * (report.len() + 1);
    for expected in [["204", "204", "429", "429"], ["429"; 4]] {
        let receiver = Receiver::start(place.command(&format!("{RECEIVE} --daily-quota {quota}B")));
        assert_eq!(
            expected.map(|_| receiver.post(&report)[..3].to_owned()),
            expected
        );
        let refused = expected.iter().filter(|status| **status == "429").count();
        assert_eq!(
            receiver.metric("reports_total{outcome=\"over_quota\"}"),
            refused as u64
        );
        assert_eq!(stored(&place).len(), quota);
        receiver.signal("TERM");
        assert_eq!(
            receiver.log().matches("has reached --daily-quota").count(),
            1
        );
    }
}

#[test]
fn a_quota_is_a_size_with_its_unit() {
    let place = Place::new();
    let quota = |words: &[&str]| {
        let mut command = place.command(RECEIVE);
        command.args(words);
        Receiver::start(command).metric("daily_quota_bytes")
    };
    assert_eq!(quota(&[]), 4 << 30);
    assert_eq!(quota(&["--daily-quota", " 500 mb "]), 500_000_000);
    assert_eq!(quota(&["--daily-quota", "1.5GiB"]), 3 << 29);
    for size in ["500", "0GB", "1,5GB", "none"] {
        let ran = place.run(&format!("{RECEIVE} --daily-quota {size}"));
        assert!(
            ran.code == 2 && ran.err.contains("such as 500MB"),
            "{}",
            ran.err
        );
    }
}

#[test]
fn sigterm_lets_a_request_finish() {
    let place = Place::new();
    let receiver = Receiver::start(place.command(&format!("{RECEIVE} --timeout 600")));
    let report = reports().remove(0);
    let _idle = receiver.send("");
    let mut stream = receiver.send(head(report.len(), "Expect: 100-continue\r\n"));
    stream
        .read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();

    receiver.signal("TERM");
    wait_until(|| TcpStream::connect(&receiver.address).is_err());
    stream.write_all(report.as_bytes()).unwrap();
    assert!(answer(stream).starts_with("204"));
    receiver.log();
    assert_eq!(stored(&place), report + "\n");
}
