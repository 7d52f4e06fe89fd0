//! A host whose name server stalls, or that gets no thread.

use telemetry_tests::programs::built;
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::tls::Authority;
use telemetry_tests::reporting::wait_until;

fn host(server: &Server, name: &str) -> Host {
    let host = Host::new(built("reporter-host")).env(MODE, "on");
    let shim = super::compile("shim.c", &host.place("shim.so"));
    host.env("LD_PRELOAD", shim)
        .env(ENDPOINT, server.url().replace("127.0.0.1", name))
}

#[test]
fn a_name_is_looked_up_and_checked_against_the_certificate() {
    let authority = Authority::default();
    let server = Server::https(authority.certify("usage.test"));
    let host = host(&server, "usage.test").with_file("root.pem", &authority.pem());
    host.run_until("root=root.pem start wait", &server, 1);
    assert!(
        server.finish().requests[0]
            .head
            .contains("host: usage.test:")
    );
}

#[test]
fn behind_a_proxy_the_name_is_not_looked_up() {
    let proxy = Server::accepting();
    let host = host(&proxy, "stalls.test").env("http_proxy", proxy.address.to_string());
    assert_eq!(host.run_until("start wait", &proxy, 1).stdout, "");
}

#[test]
fn a_name_that_is_not_found_is_told() {
    let host = host(&Server::accepting(), "unknown.test");
    let running = host.spawn("start wait");
    wait_until("the warning", || !running.stderr().is_empty());
    assert!(running.finish().stderr.contains("failed to lookup address"));
}

#[test]
fn a_stalled_lookup_holds_one_thread_and_not_the_host() {
    let host = host(&Server::accepting(), "stalls.test").env(HEARTBEAT, "1");
    let running = host.spawn("start wait sleep=3000 threads milliseconds=shutdown exit=7");
    wait_until("the lookup", || running.stdout().contains("lookup"));
    let ended = running.end();
    assert_eq!(ended.status.code(), Some(7));
    assert_eq!(
        (
            ended.stdout.matches("lookup").count(),
            ended.number("threads")
        ),
        (1, 3)
    );
    // With a connection it would wait for 3 s.
    assert!(ended.number("milliseconds") < 2800, "{ended:?}");
}

#[test]
fn without_a_thread_the_run_still_counts() {
    let server = Server::accepting();
    let host = host(&server, "127.0.0.1");
    let mut starved = host.command("start record=1 update finish=0");
    Running::of(starved.env("THREADS", "0")).finish();
    assert_eq!(server.so_far().connections, 0);
    Running::of(host.command("telemetry=upload").env_remove("LD_PRELOAD")).finish();
    assert!(
        server
            .finish()
            .bodies()
            .any(|report| report.contains(r#""outcome":"ok""#))
    );
}

#[test]
fn without_a_second_thread_the_reports_leave_at_exit() {
    let server = Server::accepting();
    let ended = host(&server, "usage.test")
        .env("THREADS", "1")
        .run("start sleep=500");
    assert!(ended.stdout.contains("refused"), "{ended:?}");
    assert_eq!(server.finish().bodies().count(), 2);
}
