//! OTLP goes through the reporter's HTTP client, and so behaves alike.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use telemetry_tests::reporting::host::Host;
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::tls::Authority;

fn host(endpoint: &str) -> Host {
    crate::host().envs(&[
        ("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json"),
        ("OTEL_METRIC_EXPORT_INTERVAL", "50"),
    ])
}

#[test]
fn a_token_is_in_each_request_of_a_connection_and_in_no_log_above_trace_level() {
    let (listener, token) = (TcpListener::bind("127.0.0.1:0").unwrap(), "k".repeat(48));
    let host = host(&format!("http://{}", listener.local_addr().unwrap()));
    let host = host.env("OTEL_EXPORTER_OTLP_HEADERS", format!("x-key={token}"));
    let running = host.spawn("log=debug otlp");
    let mut stream = BufReader::new(listener.accept().unwrap().0);
    for _ in 0..3 {
        let lines = stream.by_ref().lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let values = |name| Vec::from_iter(head.iter().filter_map(|line| line.strip_prefix(name)));
        assert_eq!(values("x-key: "), [&token]);
        stream
            .read_exact(&mut vec![0; values("content-length: ")[0].parse().unwrap()])
            .unwrap();
        stream
            .get_mut()
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
            .unwrap();
    }
    drop((stream, listener));
    let log = running.finish().stderr;
    assert!(log.contains("POST"), "the log has no request");
    assert!(!log.contains("kkkkkkkk"), "{log}");
}

#[test]
fn the_systems_store_counts() {
    let authority = Authority::default();
    let server = Server::https(authority.certify("127.0.0.1"));
    let host = host(&format!("https://{}", server.address)).env("SSL_CERT_FILE", "ca.pem");
    host.with_file("ca.pem", &authority.pem())
        .run_until("otlp", &server, 1);
    assert!(server.finish().requests[0].body.contains("ticks"));
}
