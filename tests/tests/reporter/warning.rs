//! A user who names an endpoint is told once if it fails, with the cause and the remedy.

use rcgen::{BasicConstraints, IsCa};
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::server::{Answer, Server};
use telemetry_tests::reporting::tls::{Authority, self_signed};
use telemetry_tests::reporting::wait_until;

use crate::{each, host};

#[track_caller]
fn assert_warns(host: Host, parts: [&str; 2]) {
    let host = host.envs(&[(MODE, "on"), (HEARTBEAT, "1")]);
    // The sleep outlasts a second heartbeat's tries.
    let running = host.spawn("start wait sleep=2200");
    wait_until("the warning", || running.stderr().ends_with('\n'));
    let stderr = running.finish().stderr;
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert!(
        stderr.starts_with("scripted-host cannot send its usage report to "),
        "{stderr}"
    );
    assert!(
        parts.iter().all(|part| stderr.contains(part)) && !stderr.contains("sesame"),
        "{stderr}"
    );
}

#[test]
fn of_an_answer() {
    let cases = [
        (Answer::Status(503), ["answered 503", "that it is up"]),
        (
            Answer::Never,
            ["no answer came in time", "that the server runs"],
        ),
        (Answer::Status(404), ["answered 404", "path"]),
        (Answer::Status(422), ["answered 422", "manifest"]),
        (
            Answer::Raw("no http\r\n\r\n"),
            ["not HTTP", "scheme and port"],
        ),
    ];
    each(&cases, |(answer, parts)| {
        let server = Server::answering(std::slice::from_ref(answer));
        let url = server.url().replace("://", "://me:sesame@") + "?key=sesame";
        assert_warns(host().env(ENDPOINT, url), *parts);
    });
}

#[test]
fn of_a_file() {
    assert_warns(
        host().env(ENDPOINT, "file:///dev/full"),
        ["No space", "can be written"],
    );
}

#[test]
fn of_an_unknown_issuer() {
    let server = Server::https(Authority::default().certify("127.0.0.1"));
    assert_warns(host().to(&server), ["UnknownIssuer", "SSL_CERT_FILE"]);
}

#[test]
fn of_a_certificate_that_is_its_own_ca_and_the_remedy_works() {
    let trusting = |is_ca| {
        let (tls, pem) = self_signed(is_ca);
        let server = Server::https(tls);
        (
            host()
                .to(&server)
                .env("SSL_CERT_FILE", "own.pem")
                .with_file("own.pem", &pem),
            server,
        )
    };
    let (host, _server) = trusting(IsCa::Ca(BasicConstraints::Unconstrained));
    assert_warns(host, ["its own CA", "basicConstraints=CA:FALSE"]);
    let (host, server) = trusting(IsCa::ExplicitNoCa);
    assert_eq!(
        host.env(MODE, "on")
            .run_until("start wait", &server, 1)
            .stderr,
        ""
    );
}
