//! Certificates, and the host's header.

use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::tls::Authority;
use telemetry_tests::reporting::wait_until;

use crate::{LISTED, host};

#[test]
fn a_server_that_the_hosts_root_vouches_for_gets_the_reports() {
    let authority = Authority::default();
    let bundle = Authority::default().pem() + &authority.pem();
    for pem in [
        authority.pem(),
        format!("\u{feff}{}", bundle.replace('\n', "\r\n")),
    ] {
        let server = Server::https(authority.certify("127.0.0.1"));
        let host = host().to(&server).with_file("root.pem", &pem);
        let ended = host.run_until("root=root.pem start wait has-provider", &server, 1);
        assert_eq!(ended.said("has-provider"), "false");
        assert_eq!(LISTED.reports(server.finish().bodies())[0]["kind"], "start");
    }
}

#[test]
fn the_systems_store_counts_beside_the_hosts_root() {
    let authority = Authority::default();
    for (variable, place) in [("SSL_CERT_FILE", "certs/ca.pem"), ("SSL_CERT_DIR", "certs")] {
        let server = Server::https(authority.certify("127.0.0.1"));
        let host = host()
            .to(&server)
            .env(variable, place)
            .with_file("certs/ca.pem", &authority.pem());
        let host = host.with_file("root.pem", &Authority::default().pem());
        host.run_until("root=root.pem start wait", &server, 1);
        assert_eq!(LISTED.reports(server.finish().bodies())[0]["kind"], "start");
    }
}

#[test]
fn an_untrusted_certificate_gets_no_body_and_no_second_try() {
    let (trusted, other) = (Authority::default(), Authority::default());
    for (certificate, setup) in [
        (trusted.certify("127.0.0.1"), ""),
        (other.certify("127.0.0.1"), "root=root.pem"),
        (trusted.certify("other.test"), "root=root.pem"),
    ] {
        let server = Server::https(certificate);
        let host = host().env(MODE, "on").with_file("root.pem", &trusted.pem());
        let running = host.spawn(&format!(
            "declare={} log=info {setup} start wait sleep=300",
            server.url()
        ));
        wait_until("a handshake", || server.so_far().connections > 0);
        assert_eq!(running.finish().stderr, "");
        let received = server.finish();
        assert_eq!(received.requests.len(), 0);
        assert!(received.connections <= 2, "{received:?}");
    }
}

#[test]
fn headers_arrive_once_whatever_their_size() {
    let (server, long) = (Server::accepting(), "k".repeat(40_000));
    let host = host().envs(&[("KEY", " key\n"), ("LONG", &long), ("AGENT", "mine")]);
    let headers = "header=X-Key:KEY header=x-long:LONG header=User-Agent:AGENT";
    let script = format!("declare={} {headers} start wait", server.url());
    host.run_until(&script, &server, 1);
    let received = server.finish();
    assert_eq!(received.bodies().count(), 2);
    for request in received.requests {
        for (name, value) in [
            ("x-key: ", "key"),
            ("x-long: ", &long),
            ("user-agent: ", "mine"),
        ] {
            let values = request
                .head
                .lines()
                .filter_map(|line| line.strip_prefix(name));
            assert_eq!(values.collect::<Vec<_>>(), [value]);
        }
    }
}

#[test]
fn a_header_goes_only_to_the_declared_endpoint() {
    let (declared, users) = (Server::accepting(), Server::accepting());
    let script = format!("declare={} header=x-key:KEY start wait", declared.url());
    let host = host().to(&users).env("KEY", "sesame");
    host.run_until(&script, &users, 1);
    assert!(
        users
            .finish()
            .requests
            .iter()
            .all(|request| !request.head.contains("sesame"))
    );
}

#[test]
fn neither_header_nor_root_is_ever_printed_or_logged_above_trace_level() {
    let authority = Authority::default();
    let server = Server::https(authority.certify("127.0.0.1"));
    let pem = authority.pem();
    let host = host().env("KEY", "sesame").with_file("root.pem", &pem);
    let setup = format!(
        "declare={} log=debug header=x-key:KEY root=root.pem debug",
        server.url()
    );

    let sent = host.run_until(&format!("{setup} start debug status wait"), &server, 1);
    assert!(sent.stderr.contains("POST"), "the log has no request");
    assert!(server.finish().requests[0].head.contains("sesame"));
    let status = host.run(&format!("{setup} telemetry=status"));
    let inspected = host
        .env(MODE, "inspect")
        .run(&format!("{setup} start debug"));
    for ended in [sent, status, inspected] {
        let all = ended.stdout + &ended.stderr;
        assert!(
            !all.contains("sesame") && !all.contains(pem.lines().nth(1).unwrap()),
            "{all}"
        );
    }
}
