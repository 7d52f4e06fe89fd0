//! Collectors that are down, slow or unwilling.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use telemetry_ops::{Dropped, Tracing};

use crate::host::*;

/// Far below the 10 s for each export that a blocked host would wait, many times over.
const HANG: Duration = Duration::from_secs(30);

fn start(listener: &TcpListener, timeout: Duration) -> Tracing {
    let toml = format!(
        "endpoint = 'http://{}/?key=CANARY'",
        listener.local_addr().unwrap()
    );
    let builder = CATALOG.builder().shutdown_timeout(timeout);
    builder.start(&toml::from_str(&toml).unwrap()).unwrap()
}

fn read_request(stream: &TcpStream) {
    let mut reader = BufReader::new(stream);
    let head = (&mut reader)
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.is_empty());
    let lengths =
        head.filter_map(|line| line.strip_prefix("content-length: ")?.parse::<usize>().ok());
    let mut body = vec![0; lengths.sum()];
    reader.read_exact(&mut body).unwrap();
}

/// Exports five spans to a collector that always gives this answer.
fn dropped_by(status: &'static str, body: &'static [u8]) -> Dropped {
    let (_turn, listener) = (turn(), TcpListener::bind("127.0.0.1:0").unwrap());
    let tracing = start(&listener, HANG);
    thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            read_request(&stream);
            let head = format!(
                "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    (0..5).for_each(|_| drop(STEP.enter()));
    let dropped = tracing.shutdown();
    assert!(!format!("{dropped} {dropped:?}").contains("CANARY"));
    dropped
}

#[test]
fn what_a_collector_does_not_take_is_counted() {
    assert!(dropped_by("200 OK", b"").is_empty());

    let refused = dropped_by("401 No", b"CANARY");
    assert_eq!((refused.spans, refused.metric_exports), (5, 1));
    assert!(refused.to_string().contains("401"), "{refused}");

    assert_eq!(
        dropped_by("307 Elsewhere\r\nlocation: /other", b"").spans,
        5
    );
    assert_eq!(dropped_by("no HTTP", b"").spans, 5);
    // The first is protobuf for `partial_success { rejected_spans: 2 }`
    for (body, expected) in [
        (&[0x0a, 2, 0x08, 2][..], (2, 2)),
        (br#"{"partialSuccess":{"rejectedSpans":"2"}}"#, (2, 0)),
        (br#"{"partial_success":{"rejected_spans":2}}"#, (2, 0)),
        (
            br#"{"partialSuccess":{"rejectedDataPoints":"1","errorMessage":"CANARY"}}"#,
            (0, 1),
        ),
        (br#"{"partialSuccess":{}}"#, (0, 0)),
    ] {
        let dropped = dropped_by("200 OK", body);
        assert_eq!((dropped.spans, dropped.metric_points), expected);
        assert_eq!(dropped.is_empty(), expected == (0, 0));
        assert_eq!(
            dropped.to_string().contains("rejected"),
            !dropped.is_empty()
        );
    }
}

#[test]
fn a_collector_that_hangs_up_loses_counted_spans() {
    let (_turn, listener) = (turn(), TcpListener::bind("127.0.0.1:0").unwrap());
    let tracing = start(&listener, HANG);
    thread::spawn(move || listener.incoming().for_each(drop));
    (0..5).for_each(|_| drop(STEP.enter()));
    let dropped = tracing.shutdown();
    assert_eq!(dropped.spans, 5);
    assert!(
        dropped.to_string().contains("cannot reach the collector"),
        "{dropped}"
    );
}

#[test]
fn a_collector_that_never_answers_stalls_neither_spans_nor_shutdown() {
    let (_turn, listener) = (turn(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (began, tracing) = (Instant::now(), start(&listener, Duration::from_millis(100)));
    (0..80_000).for_each(|_| drop(STEP.enter()));
    // The queue holds 65,536, and a few batches of 512 may have left it.
    assert!((10_000..15_000).contains(&tracing.dropped().spans));
    let dropped = tracing.shutdown();
    assert_eq!((dropped.spans, dropped.metric_exports), (80_000, 1));
    assert!(began.elapsed() < HANG);
    // The exports that were left behind must find this port, and no later test's.
    std::mem::forget(listener);
}
