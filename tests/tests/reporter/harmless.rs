//! Whatever goes wrong, the host goes on as if there were no reporter.

use std::ffi::OsStr;
use std::os::unix::{ffi::OsStrExt, process::ExitStatusExt};

use serde_json::json;
use telemetry_tests::reporting::host::*;
use telemetry_tests::reporting::listed::column;
use telemetry_tests::reporting::server::{Answer, Server};

use crate::{LISTED, host, sunk};

#[test]
fn a_server_that_hangs_holds_up_neither_start_nor_exit() {
    for answer in [Answer::Never, Answer::Drip] {
        let server = Server::answering(&[answer]);
        let host = host().to(&server).env(HEARTBEAT, "3600");
        let running = host.spawn("milliseconds=start wait record=1 milliseconds=shutdown exit=7");
        server.wait_for(1);
        let ended = running.end();
        assert_eq!(ended.status.code(), Some(7));
        // Waiting for the request would take 10 s.
        for line in ended.stdout.lines() {
            let milliseconds = line.strip_prefix("milliseconds: ").unwrap();
            assert!(milliseconds.parse::<u32>().unwrap() < 6000, "{ended:?}");
        }
    }
}

#[test]
fn a_sink_that_hangs_holds_up_neither_events_nor_exit() {
    let ended = host().run("sink=hang start sent=1 distinct=3000 batch=1 update shutdown");
    assert_eq!(sunk(&ended).len(), 1);
}

#[test]
fn a_closed_stderr_is_no_panic() {
    let server = Server::accepting();
    let host = host().to(&server);
    host.run_until("close-stderr start wait", &server, 1);
    assert_eq!(
        host.env(MODE, "inspect").run("close-stderr start").stderr,
        ""
    );
}

#[test]
fn an_odd_environment_is_a_normal_run() {
    for home in [
        None,
        Some(""),
        Some("/proc"),
        Some("/dev/null"),
        Some("missing"),
    ] {
        let host = host()
            .env("OTHER", OsStr::from_bytes(b"\xff"))
            .env(MODE, "on");
        let mut command = host.command("sink start sent=1");
        match home {
            Some(home) => command.env("HOME", home),
            None => command.env_remove("HOME"),
        };
        let ended = Running::of(command.env(OsStr::from_bytes(b"\xfe"), "1")).finish();
        assert_eq!((sunk(&ended).len(), &*ended.stderr), (2, ""), "{home:?}");
        assert!(host.home_is_empty());
    }
}

#[test]
fn failures_of_the_declared_endpoint_make_no_noise() {
    let server = Server::answering(&[Answer::Status(500)]);
    let host = host().envs(&[(HEARTBEAT, "1"), (MODE, "on")]);
    let script = format!("declare={} log=info start print=own wait", server.url());
    let ended = host.run_until(&script, &server, 3);
    assert_eq!((&*ended.stdout, &*ended.stderr), ("own\n", ""));
}

#[test]
fn a_file_that_cannot_be_written_is_no_noise() {
    for url in ["file:///dev/full", "file:///dev/null/x", "file://."] {
        let ended = host().env(MODE, "on").run(&format!("declare={url} start"));
        assert_eq!(ended.stdout + &ended.stderr, "");
    }
}

#[test]
fn a_config_that_panics_is_reported_as_not_captured() {
    for (script, seq) in [
        ("fragile sink start sent=1", 0),
        ("sink start sent=1 fragile update", 1),
    ] {
        let ended = host().run(script);
        let report = &sunk(&ended)[seq];
        assert_eq!(
            (&report["config"], &report["features"]),
            (&json!({}), &json!({}))
        );
        assert_eq!(report["meta"]["capture_succeeded"], false);
        assert!(
            ended.stderr.contains("the host's own bug"),
            "the panic hook did not run"
        );
    }
}

#[test]
fn it_starts_and_stops_inside_a_tokio_runtime() {
    let server = Server::accepting();
    let host = host().to(&server).env(MODE, "on");
    assert_eq!(
        host.run_until("tokio start record=1 wait", &server, 1)
            .stderr,
        ""
    );
    let reports = LISTED.reports(server.finish().bodies());
    assert_eq!(column(&reports, "kind"), json!(["start", "stop"]));
}

#[test]
fn a_forked_child_sends_nothing() {
    let server = Server::accepting();
    host()
        .to(&server)
        .run_until("start wait fork fork record=1", &server, 1);
    let reports = LISTED.reports(server.finish().bodies());
    let event = json!({"name": "n", "fields": {"value": 1}, "count": 1});
    assert_eq!(column(&reports, "events"), json!([[], [event]]));
}

#[test]
fn an_opt_out_in_a_forked_child_stops_its_parent() {
    let ended = host().run("sink start sent=1 fork-opt-out record=1 status child-env finish=0");
    assert_eq!(column(&crate::sunk(&ended), "kind"), json!(["start"]));
    assert_eq!(ended.said("status"), "off UserChoice");
    assert!(ended.said("child-env").contains("NO_USAGE_STATS=1"));
}

#[test]
fn a_forked_child_does_not_wait_for_its_parents_thread() {
    // One that waited would wait out the whole deadline, each time.
    let script = format!("sink=hang start sent=1 {}", "milliseconds=fork ".repeat(10));
    let stdout = host().run(&script).stdout;
    let times = stdout
        .lines()
        .filter_map(|line| line.strip_prefix("milliseconds: "));
    let quickest = times
        .map(|time| time.parse::<u32>().unwrap())
        .min()
        .unwrap();
    assert!(quickest < 2800, "{stdout}");
}

#[test]
fn signals_are_left_alone() {
    let server = Server::accepting();
    let host = host().to(&server);
    // The C library keeps its own handlers for threads above signal 31.
    let ended = host.run_until("handlers start wait handlers", &server, 1);
    let lines: Vec<&str> = ended.stdout.lines().collect();
    assert_eq!(lines, [lines[0]; 2]);

    let server = Server::accepting();
    let host = crate::host().to(&server);
    let mut command = host.command("start wait");
    // SAFETY: `signal` may be called after a fork. A shell's background job ignores SIGINT.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        });
    }
    let running = Running::of(&mut command);
    server.wait_for(1);
    // SAFETY: it takes no pointer, and the process is this test's child.
    assert_eq!(unsafe { libc::kill(running.id() as i32, libc::SIGINT) }, 0);
    assert_eq!(running.end().status.signal(), Some(libc::SIGINT));
    assert_eq!(server.finish().requests.len(), 1);
}
