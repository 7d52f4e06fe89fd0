//! `telemetry pull`, from a server that plays the Worker. The end-to-end tests have the real one.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc;

use flate2::read::GzEncoder;
use serde_json::json;

use crate::host::{CANARY, Place, Ran};
use crate::receiver::{old_report, reports, stored};

/// Gives each request's cursor to `answer`, and returns the server's URL.
fn serve(mut answer: impl FnMut(&str) -> (u16, String) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let lines = (&mut stream).lines().map(Result::unwrap);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let header = |name| head.iter().find_map(|line| line.strip_prefix(name));
            let mut cursor = vec![0; header("content-length: ").unwrap().parse().unwrap()];
            stream.read_exact(&mut cursor).unwrap();
            let (status, body) = match (&*head[0], header("authorization: ")) {
                ("POST /v1/pull HTTP/1.1", Some("Bearer secret")) => {
                    answer(str::from_utf8(&cursor).unwrap())
                }
                _ => (401, String::new()),
            };
            let length = body.len();
            let head =
                format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}");
            let _ = write!(stream.get_mut(), "{head}\r\n\r\n{body}");
        }
    });
    url
}

/// Each page has one body, and two pages make a day, from 2026-03-01 on.
fn page(bodies: &[String], cursor: &str) -> (u16, String) {
    let at = cursor.parse().unwrap_or(0);
    let Some(body) = bodies.get(at) else {
        return (204, String::new());
    };
    let mut gzip = Vec::new();
    let mut encoder = GzEncoder::new(body.as_bytes(), flate2::Compression::fast());
    encoder.read_to_end(&mut gzip).unwrap();
    let page = json!({
        "day": 20_513 + at / 2,
        "bodies": [const_hex::encode_upper(gzip)],
        "cursor": (at + 1).to_string(),
        "is_last": at + 1 == bodies.len(),
        "has_gap": false,
    });
    (200, page.to_string())
}

fn worker(bodies: &[String]) -> String {
    let bodies = bodies.to_vec();
    serve(move |cursor| page(&bodies, cursor))
}

fn command(place: &Place, words: &str) -> Command {
    let mut command = place.command(&format!("pull --out out {words}"));
    command.env("TELEMETRY_PULL_TOKEN", " secret\r\n");
    command
}

fn pull(place: &Place, words: &str) -> Ran {
    Ran::of(&mut command(place, words))
}

fn distinct_reports(count: usize) -> Vec<String> {
    Vec::from_iter((0..count).map(|_| reports().remove(0)))
}

#[track_caller]
fn assert_fails(ran: &Ran, cause: &str) {
    assert!(ran.code == 2 && ran.err.contains(cause), "{}", ran.err);
    assert!(!ran.err.contains(CANARY));
}

#[test]
fn valid_reports_are_stored_once_and_others_wait_or_are_counted() {
    let (place, good, early) = (Place::new(), distinct_reports(3), old_report());
    let undeclared = good[0].replace("triton", CANARY);
    let url = worker(&[
        format!("\u{feff}{}\r\n\r\n{undeclared}\r\n{}", good[0], good[1]),
        CANARY.to_owned(),
        format!("{early}\n{}", good[2]),
    ]);
    let ran = pull(&place, &url);
    assert_eq!(ran.out, "3 stored, 1 waiting for a manifest, 2 invalid\n");
    assert!(ran.code == 0 && ran.err.starts_with("no manifest has the digest "));
    let second_day = fs::read_to_string(place.path("out/2026-03-02.jsonl")).unwrap();
    assert_eq!(second_day, format!("{}\n", good[2]));
    assert!(place.run("report out").out.contains("not counted: 1."));

    for _ in 0..2 {
        let ran = pull(&place, &format!("{url}/v1/reports/ --manifest old.json"));
        assert_eq!(ran.out, "0 stored, 0 waiting for a manifest, 0 invalid\n");
        assert_eq!(stored(&place), format!("{}\n{early}\n", good.join("\n")));
    }
}

#[test]
fn a_quiet_pull_prints_nothing() {
    let place = Place::new();
    let url = worker(&[old_report(), reports().remove(0), "{".to_owned()]);
    for words in ["", " --manifest old.json"] {
        let ran = pull(&place, &format!("{url} --quiet{words}"));
        assert_eq!((ran.code, &*ran.out, &*ran.err), (0, "", ""));
    }
    assert_eq!(stored(&place).lines().count(), 2);
}

#[test]
fn each_failure_names_its_cause() {
    let place = Place::new();
    let url = worker(&[]);
    for (token, cause) in [
        ("", "set TELEMETRY_PULL_TOKEN"),
        (CANARY, "refused the token"),
    ] {
        let ran = Ran::of(command(&place, &url).env("TELEMETRY_PULL_TOKEN", token));
        assert_fails(&ran, cause);
    }
    for (status, cause) in [
        (200, "sent no page"),
        (302, "check that the address"),
        (409, "give a new folder"),
        (503, "pull again later"),
    ] {
        let url = serve(move |_| (status, CANARY.to_owned()));
        assert_fails(&pull(&place, &url), cause);
    }
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
    let closed = format!("http://{}", closed.unwrap());
    assert_fails(&pull(&place, &closed), "cannot reach 127.0.0.1");
    assert_fails(&pull(&place, &url["http://".len()..]), "such as https://");
}

#[test]
fn a_second_pull_is_turned_away_while_the_first_runs() {
    let (place, bodies) = (Place::new(), distinct_reports(2));
    let ((asked, was_asked), (resume, resumed)) = (mpsc::channel(), mpsc::channel::<()>());
    let served = bodies.clone();
    let url = serve(move |cursor| {
        asked.send(()).unwrap();
        let _ = resumed.recv();
        page(&served, cursor)
    });
    let mut first = command(&place, &format!("{url} --quiet")).spawn().unwrap();
    was_asked.recv().unwrap();
    assert_fails(&pull(&place, &url), "or pull is writing to out");
    drop(resume);
    assert!(first.wait().unwrap().success());
    assert_eq!(stored(&place), bodies.join("\n") + "\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_loses_and_doubles_nothing() {
    let (place, good) = (Place::new(), distinct_reports(2));
    // The second page's checked report is written, and then its waiting one is not.
    let full = place.path("out/.waiting/2026-03-01.jsonl");
    let bodies = [good[0].clone(), format!("{}\n{}", good[1], old_report())];
    let (mended, link) = (worker(&bodies), full.clone());
    let filling = serve(move |cursor| {
        if cursor == "1" {
            fs::create_dir(link.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink("/dev/full", &link).unwrap();
        }
        page(&bodies, cursor)
    });
    assert_fails(&pull(&place, &filling), "No space left on device");
    assert_eq!(stored(&place), format!("{}\n", good[0]));
    fs::remove_file(full).unwrap();
    let ran = pull(&place, &mended);
    assert_eq!(ran.out, "1 stored, 1 waiting for a manifest, 0 invalid\n");
    assert_eq!(stored(&place), good.join("\n") + "\n");
}

#[test]
fn past_the_waiting_quota_a_pull_stops_and_loses_nothing() {
    let (place, early) = (Place::new(), [old_report(), old_report()]);
    let words = format!("{} --waiting-quota 1B", worker(&early));
    assert_fails(&pull(&place, &words), "reached --waiting-quota");
    assert_eq!(pull(&place, &(words + " --manifest old.json")).code, 0);
    assert_eq!(
        place.run("validate out --manifest old.json").out,
        "2 valid, 0 bad\n"
    );
}
