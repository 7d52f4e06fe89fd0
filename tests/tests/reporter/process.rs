//! Hosts that fork, limit themselves, or have their own ways with stderr and signals.

use std::fs;

use serde_json::json;
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::listed::column;
use telemetry_tests::reporting::server::{Answer, Server};
use telemetry_tests::reporting::tls::Authority;
use telemetry_tests::reporting::wait_until;

use crate::{LISTED, host, sunk};

const NOTICE: &str = "reports its usage";

#[test]
fn a_stderr_that_is_locked_or_full_holds_nobody_up() {
    let ended = host().run("lock-stderr sink start sent=1");
    assert!(ended.stderr.contains(NOTICE) && sunk(&ended).len() == 2);
    let ended = host().run("fill-stderr=600000 sink start status");
    assert_eq!(ended.stdout, "status: off NoticeNotShown\n");
}

#[test]
fn nothing_lands_in_the_file_that_takes_the_place_of_stderr() {
    let server = Server::answering(&[503, 400, 204].map(Answer::Status));
    let host = host().to(&server).env(HEARTBEAT, "1");
    host.run_until("start reopen-stderr=data wait", &server, 3);
    assert_eq!(fs::read(host.home().join("data")).unwrap(), b"");
}

#[test]
fn a_limit_on_the_size_of_files_kills_no_host() {
    for limit in [0, 100, 1000] {
        host().run(&format!(
            "declare=file:///dev/null file-limit={limit} start record=1"
        ));
    }
}

#[test]
fn a_stderr_without_a_reader_kills_no_host_that_restored_sigpipe() {
    host().run("sigpipe close-stderr sink start");
    host()
        .env(MODE, "inspect")
        .run("sigpipe close-stderr start sleep=100");
}

#[test]
fn a_signal_that_the_host_waits_for_is_not_taken_by_our_thread() {
    host().run("sink start sent=1 sigwait");
}

#[test]
fn a_small_default_stack_is_not_ours() {
    let authority = Authority::default();
    let server = Server::https(authority.certify("127.0.0.1"));
    let host = host().to(&server).with_file("root.pem", &authority.pem());
    host.env("RUST_MIN_STACK", "16384")
        .run_until("root=root.pem start wait", &server, 1);
}

#[test]
fn a_file_that_fills_and_is_freed_gets_the_report_on_a_line_of_its_own() {
    let host = host().envs(&[
        (ENDPOINT, "file://usage.jsonl"),
        (HEARTBEAT, "1"),
        (MODE, "on"),
    ]);
    let text = || fs::read_to_string(host.home().join("usage.jsonl")).unwrap_or_default();
    fs::write(host.place("usage.jsonl"), "\n".repeat(4500)).unwrap();
    let mut running = host.spawn("file-limit=5000 start wait file-limit record=1 wait");
    wait_until("the failure", || {
        running.stderr().contains("File too large")
    });
    running.proceed();
    wait_until("a heartbeat", || text().contains("heartbeat"));
    running.finish();

    let text = text();
    let (fragment, rest) = text.trim_start().split_once('\n').unwrap();
    assert_eq!(fragment.len(), 500);
    assert_eq!(
        column(&LISTED.reports(rest.lines())[..2], "seq"),
        json!([0, 1])
    );
}

#[test]
fn the_hosts_lock_on_the_file_behind_stderr_outlasts_the_notice() {
    let ended = host().run("lockf sink start sent=1 locked");
    assert!(ended.stderr.contains(NOTICE));
    assert_eq!(ended.said("locked"), "true");
}

#[test]
fn no_socket_takes_the_number_of_a_closed_stderr() {
    let server = Server::accepting();
    let script = "drop-stderr start sleep=1000 print=slept wait reopen-stderr=log wait";
    let host = host().to(&server).env(HEARTBEAT, "1");
    let mut running = host.spawn(script);
    wait_until("the first tries", || running.stdout().contains("slept"));
    assert_eq!(server.so_far().connections, 0);
    running.proceed();
    server.wait_for(1);
    running.finish();
}

#[test]
fn another_programs_lock_on_the_file_holds_no_report_back() {
    let host = host().env(ENDPOINT, "file://usage.jsonl");
    let file = fs::File::create(host.place("usage.jsonl")).unwrap();
    file.lock().unwrap();
    let running = host.spawn("start wait");
    wait_until("a report", || file.metadata().unwrap().len() > 0);
    running.finish();
}
