//! What strace sees of a host: nothing at all once its user has opted out.

use std::fs;

use telemetry_tests::programs::{built, installed};
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::wait_until;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Activity {
    pub(super) socket: bool,
    pub(super) thread: bool,
    pub(super) file: bool,
}

fn strace() -> Host {
    Host::new(installed("strace"))
}

/// Runs the script until `done` holds, and returns the trace.
fn trace(host: &Host, script: &str, done: impl FnMut() -> bool) -> String {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut command = host.command("-f -qq -o");
    command.arg(output.path()).arg(built("reporter-host"));
    let running = Running::of(command.args(script.split_whitespace()));
    wait_until("the host's work", done);
    running.finish();
    let trace = fs::read_to_string(output.path()).unwrap();
    assert!(trace.contains("exit_group(0"), "{trace}");
    trace
}

pub(super) fn activity(trace: &str) -> Activity {
    let any_call = |starts: &[&str]| {
        let mut calls = trace
            .lines()
            .filter_map(|line| line.split_whitespace().nth(1));
        calls.any(|call| starts.iter().any(|start| call.starts_with(start)))
    };
    let changes = [
        "creat", "mkdir", "mknod", "rename", "link", "symlink", "unlink", "truncate",
    ];
    let flags = ["O_WRONLY", "O_RDWR", "O_CREAT"];
    Activity {
        socket: any_call(&["socket", "connect", "bind"]),
        thread: any_call(&["clone", "fork", "vfork"]),
        file: any_call(&changes) || flags.iter().any(|flag| trace.contains(flag)),
    }
}

const USE: &str = "start record=1 batch=2 update child-env=decode wait shutdown";

#[test]
fn an_opted_out_host_opens_no_socket_starts_no_thread_and_writes_no_file() {
    let server = Server::accepting();
    for endpoint in [&server.url(), "file://usage.jsonl"] {
        for (host, setup) in [
            (strace(), "choice=false"),
            (strace().env("DO_NOT_TRACK", "1"), ""),
            (strace().env("DO_NOT_TRACK", "1").env("HOME", ""), ""),
            (strace().env("TELEMETRY_DISABLED", "1"), ""),
            (strace().env(NO_USAGE_STATS, "1"), ""),
            (strace().env(MODE, "off"), ""),
            (strace().env(MODE, "what"), ""),
            (strace().with_file(OPT_OUT_FILE, ""), ""),
            (
                strace()
                    .with_file("scripted-host/do_not_track", "")
                    .env("XDG_CONFIG_HOME", "."),
                "",
            ),
            (strace().env("RANK", "1"), ""),
            (strace().env("CI", "true"), ""),
            (strace(), "opt-in"),
        ] {
            let trace = trace(
                &host.env(ENDPOINT, endpoint),
                &format!("{setup} {USE}"),
                || true,
            );
            assert_eq!(activity(&trace), Activity::default(), "{trace}");
        }
    }
    assert_eq!(server.finish().connections, 0);
}

#[test]
fn strace_sees_each_of_those_when_reporting_is_on() {
    let server = Server::accepting();
    let sent = trace(&strace().to(&server), USE, || {
        !server.so_far().requests.is_empty()
    });
    assert_eq!(
        activity(&sent),
        Activity {
            socket: true,
            thread: true,
            file: true
        }
    );
    assert!(
        sent.contains("\"/etc/scripted-host/do_not_track\""),
        "{sent}"
    );

    let host = strace().env(ENDPOINT, "file://usage.jsonl");
    let written = trace(&host, USE, || !host.home_is_empty());
    assert_eq!(
        activity(&written),
        Activity {
            socket: false,
            thread: true,
            file: true
        }
    );
}

#[test]
fn inspecting_opens_no_socket_and_writes_no_file() {
    let host = strace().to(&Server::accepting()).env(MODE, "inspect");
    let expected = Activity {
        thread: true,
        ..Activity::default()
    };
    assert_eq!(
        activity(&trace(&host, &format!("{USE} sleep=300"), || true)),
        expected
    );
}

#[test]
fn a_run_that_is_added_up_opens_no_socket_and_takes_no_lock() {
    let server = Server::accepting();
    let host = strace().to(&server);
    let [_, second] = [(); 2].map(|()| trace(&host, "start record=1 sleep=300", || true));
    assert!(!activity(&second).socket, "{second}");
    assert!(
        ["flock(", "F_SETLK", "sync("]
            .iter()
            .all(|call| !second.contains(call)),
        "{second}"
    );
}
