//! The example's launcher and workers, as a new user would try them.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};
use telemetry_tests::install::runs;
use telemetry_tests::programs::{built, root};
use telemetry_tests::reporting::host::Host;
use telemetry_tests::reporting::listed::{Listed, items};
use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::wait_until;

const ENDPOINT: &str = "EXAMPLE_ENGINE_TELEMETRY_ENDPOINT";

fn engine() -> Host {
    Host::new(built("example-engine"))
}

/// Checks one run's reports, and returns the config that they hold.
fn one_deployment<'a>(bodies: impl Iterator<Item = &'a str>) -> Value {
    let listed = Listed::by(root().join("examples/engine/telemetry/manifest.json"));
    let reports = listed.reports(bodies);
    let distinct = |key: &str| {
        let values = reports.iter().filter_map(|report| report.get(key));
        values.map(Value::to_string).collect::<BTreeSet<_>>().len()
    };
    assert_eq!(["deployment", "session", "config"].map(distinct), [1, 3, 1]);
    for (role, entry, events) in [
        (json!(null), "serve", 8),
        (json!("prefill"), "worker", 1),
        (json!("decode"), "worker", 1),
    ] {
        let own: Vec<&Value> = reports
            .iter()
            .filter(|report| report["role"] == role)
            .collect();
        let kinds: Vec<&Value> = own.iter().map(|report| &report["kind"]).collect();
        assert_eq!(kinds, ["start", "stop"]);
        assert_eq!(own[0]["entry"], entry);
        let counts = own
            .iter()
            .flat_map(|report| [items(&report["events"]), items(&report["tallies"])].concat());
        let counts = counts.filter(|event| event["name"] != "cache");
        assert_eq!(own[1]["outcome"], "ok");
        assert_eq!(
            counts
                .map(|event| event["count"].as_u64().unwrap())
                .sum::<u64>(),
            events
        );
    }
    reports[0]["config"].clone()
}

#[test]
fn short_launches_of_three_processes_are_each_counted() {
    let server = Server::accepting();
    let host = engine().env(ENDPOINT, server.url());
    (0..2).for_each(|_| assert_eq!(host.run("").stderr, ""));
    host.run("telemetry upload");

    let sent = server.finish();
    let reports = Vec::from_iter(sent.bodies().map(|body| body.parse::<Value>().unwrap()));
    assert_eq!(runs(&reports), "ok=6");
    assert!(host.run("telemetry log").stdout.lines().eq(sent.bodies()));
}

#[test]
fn a_file_inspect_and_show_all_get_the_same() {
    let host = engine().env(ENDPOINT, "file://usage.jsonl");
    host.run("");
    let file = fs::read_to_string(host.home().join("usage.jsonl")).unwrap();
    let config = one_deployment(file.lines());

    let stderr = engine()
        .env("EXAMPLE_ENGINE_TELEMETRY", "inspect")
        .run("")
        .stderr;
    assert_eq!(
        one_deployment(stderr.lines().filter(|line| line.starts_with('{'))),
        config
    );

    let shown = engine().run("telemetry show").stdout;
    assert_eq!(
        shown.lines().next().unwrap().parse::<Value>().unwrap(),
        config
    );
}

#[test]
fn each_opt_out_stops_the_launcher_and_its_workers() {
    let server = Server::accepting();
    let disabled = engine();
    disabled.run("telemetry disable");
    for (host, flag) in [
        (engine(), "--no-telemetry"),
        (engine().env("DO_NOT_TRACK", "1"), ""),
        (engine().env("TELEMETRY_DISABLED", "1"), ""),
        (engine().env("EXAMPLE_ENGINE_NO_USAGE_STATS", "1"), ""),
        (engine().env("EXAMPLE_ENGINE_TELEMETRY", "off"), ""),
        (disabled, ""),
    ] {
        let ended = host.env(ENDPOINT, server.url()).run(flag);
        assert!(ended.stdout.starts_with("served 8 requests\n"), "{ended:?}");
        assert_eq!(ended.stderr, "");
    }
    assert_eq!(server.finish().connections, 0);
}

#[test]
fn a_bad_config_and_sigterm_are_reported_with_their_phase() {
    let stop_of_launcher = |server: Server| {
        let reports = Vec::from_iter(
            server
                .finish()
                .bodies()
                .map(|body| body.parse::<Value>().unwrap()),
        );
        let stop = reports
            .iter()
            .find(|report| report["kind"] == "stop" && report["entry"] == "serve");
        json!(["outcome", "phase"].map(|key| &stop.unwrap()[key]))
    };
    let server = Server::accepting();
    let host = engine()
        .env(ENDPOINT, server.url())
        .with_file("bad.toml", "no = 1");
    assert_eq!(host.spawn("--config bad.toml").end().status.code(), Some(2));
    assert_eq!(stop_of_launcher(server), json!(["error", "config"]));

    let server = Server::accepting();
    let host = engine().envs(&[
        (ENDPOINT, &server.url()),
        ("EXAMPLE_ENGINE_TELEMETRY_HEARTBEAT", "1"),
    ]);
    let running = host.spawn("serve --requests 100000000");
    wait_until("a request", || {
        server
            .so_far()
            .bodies()
            .any(|body| body.contains("request_finished"))
    });
    // SAFETY: it takes no pointer, and the process is this test's child.
    assert_eq!(unsafe { libc::kill(running.id() as i32, libc::SIGTERM) }, 0);
    assert_eq!(running.end().status.signal(), Some(libc::SIGTERM));
    assert_eq!(stop_of_launcher(server), json!(["terminated", "serve"]));
}
