//! The example's three processes, to a collector behind TLS.

use std::fs;

use telemetry_tests::programs::{built, scrubbed};
use telemetry_tests::reporting::server::{Received, Server};
use telemetry_tests::reporting::tls::Authority;

/// What the example printed to stderr, and what the collector got.
fn export(collector: Server, roots: Option<&str>) -> (String, Received) {
    let home = tempfile::tempdir().unwrap();
    let mut engine = scrubbed(built("example-engine"), home.path());
    if let Some(roots) = roots {
        fs::write(home.path().join("roots.pem"), roots).unwrap();
        engine.env("OTEL_EXPORTER_OTLP_CERTIFICATE", "roots.pem");
    }
    let output = engine
        .current_dir(&home)
        .args(["serve", "--requests", "1"])
        .env(
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            format!("https://{}", collector.address),
        )
        .env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{printed}");
    (printed, collector.finish())
}

#[test]
fn a_collector_that_the_operators_root_vouches_for_gets_both_signals() {
    let authority = Authority::default();
    let bundle = Authority::default().pem() + &authority.pem();
    let saved = format!("\u{feff}{}", bundle.replace('\n', "\r\n"));
    let (printed, received) = export(Server::https(authority.certify("127.0.0.1")), Some(&saved));
    assert!(!printed.contains("warning: tracing"), "{printed}");
    for name in ["engine.serve", "worker.step", "engine.tokens"] {
        assert!(received.bodies().any(|body| body.contains(name)), "{name}");
    }
}

#[test]
fn an_untrusted_collector_gets_nothing_and_the_operator_is_told_why() {
    let (trusted, other) = (Authority::default(), Authority::default());
    let pem = trusted.pem();
    for (certificate, roots) in [
        (trusted.certify("127.0.0.1"), None),
        (other.certify("127.0.0.1"), Some(&*pem)),
        (trusted.certify("other.test"), Some(&*pem)),
    ] {
        let (printed, received) = export(Server::https(certificate), roots);
        assert!(printed.contains("invalid peer certificate"), "{printed}");
        assert_eq!(received.requests.len(), 0);
    }
}
