//! The Python example, in a real interpreter.

use std::fs;
use std::sync::Once;

use serde_json::{Value, json};
use telemetry_tests::install::runs;
use telemetry_tests::programs::{installed, root};
use telemetry_tests::reporting::host::{Ended, Host};
use telemetry_tests::reporting::server::{Answer, Server};

use crate::cargo::{cargo, succeed, target};

fn python(server: &Server) -> Host {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        for arguments in ["test --locked", "build --locked"] {
            let mut cargo = cargo(&root().join("examples/python"), arguments);
            // As maturin does, so that nothing is linked to libpython.
            succeed(cargo.env("PYO3_BUILD_EXTENSION_MODULE", "1"));
        }
    });
    let host = Host::new(installed("python3"))
        .env("EXAMPLE_PYTHON_TELEMETRY_ENDPOINT", server.url())
        .with_file("script.py", include_str!("script.py"));
    let library = target().join("debug/libexample_python.so");
    fs::copy(library, host.place("example_python.so")).unwrap();
    host
}

fn run(arguments: &str) -> (Ended, Vec<Value>) {
    let server = Server::accepting();
    let ended = python(&server).spawn(arguments).end();
    let received = server.finish();
    assert!(received.bodies().all(|body| !body.contains("CANARY")));
    let reports = received.bodies().map(|body| body.parse().unwrap());
    (ended, reports.collect())
}

#[test]
fn the_stop_report_says_how_the_interpreter_ended() {
    for (way, outcome) in [
        ("clean", "unknown=1"),
        ("exit", "unknown=1"),
        ("thread", "unknown=1"),
        ("raise", "error=1"),
        ("interrupt", "terminated=1"),
        // A reporter in a static, which nothing ends.
        ("no-atexit", "unknown=1"),
    ] {
        let (ended, reports) = run(&format!("script.py {way}"));
        assert_eq!(runs(&reports), outcome, "{way}: {ended:?}");
        let counted = json!([{"count": 1, "fields": {"ascii": true}, "name": "Counted"}]);
        assert!(reports.iter().any(|report| report["events"] == counted));
    }
}

#[test]
fn a_pool_of_workers_is_one_run_and_each_worker_says_why_it_is_off() {
    for (way, why, parents_runs) in [
        ("fork", "was forked", "unknown=1"),
        ("fork-first", "is a worker", ""),
        ("spawn", "is a worker", "unknown=1"),
        ("forkserver", "is a worker", "unknown=1"),
    ] {
        let (ended, reports) = run(&format!("script.py {way}"));
        let workers = ended.said("workers");
        let is_off = |status: &str| status.starts_with("off: ") && status.contains(why);
        assert!(workers.split(" | ").all(is_off), "{way}: {workers}");
        assert_eq!(runs(&reports), parents_runs, "{way}");
        let is_the_parents = |report: &Value| report["session"] == reports[0]["session"];
        assert!(reports.iter().all(is_the_parents), "{way}");
    }
}

#[test]
fn under_pytest_it_is_off() {
    let (ended, reports) = run("-m pytest --capture=no script.py");
    assert!(
        ended.said("status").starts_with("off: PYTEST_"),
        "{ended:?}"
    );
    assert!(ended.status.success() && reports.is_empty());
}

#[test]
fn other_threads_run_while_the_exit_waits_for_a_silent_server() {
    let server = Server::answering(&[Answer::Never]);
    let host = python(&server);
    let running = host.spawn("script.py thread");
    server.wait_for(2);
    fs::write(host.place("stop-arrived"), "").unwrap();
    assert_eq!(running.finish().said("thread"), "ran");
}
