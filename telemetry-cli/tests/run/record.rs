//! `run.json`, and the copy of the job's output.

use std::fs;

use nix::sys::signal::Signal::{SIGTERM, SIGUSR1};
use serde_json::{Value, json};

use crate::site::{BASE, HEALTHY, Run, Site, WAITING, post, run};

fn site() -> Site {
    Site::new("export = false\ncollector.built_in = true")
}

#[test]
fn each_run_says_how_it_ended_and_keeps_arguments_and_output_only_on_request() {
    let site = site();
    site.run("echo CANARY; exit 3").exited(3);
    let job = "echo out; echo err >&2; printf end; kill -9 $$";
    let outcome = run(&mut site.command(&["--keep-arguments", "--keep-output"], job)).exited(137);
    assert_eq!(outcome.said("err\n").stdout, "out\nend");

    let [first, second] = ["job/run.1.json", "job/run.json"].map(|name| site.record(name));
    let ending = |record: &Value| {
        json!(["program", "exit_code", "signal", "dropped"].map(|key| &record[key]))
    };
    assert_eq!(
        [ending(&first), ending(&second)],
        [json!(["sh", 3, null, []]), json!(["sh", null, 9, []])]
    );
    assert!(
        first["run_id"] != second["run_id"]
            && first["ended_ms"].as_u64() <= second["started_ms"].as_u64()
    );
    assert!(!first.to_string().contains("CANARY") && first.get("output").is_none());
    assert_eq!(second["arguments"], json!(["/bin/sh", "-c", job]));
    let copy = site.read(&format!("job/{}", second["output"].as_str().unwrap()));
    assert!(
        ["out\n", "err\n", "end"]
            .iter()
            .all(|part| copy.contains(part)),
        "{copy}"
    );
}

#[test]
fn output_that_the_disk_did_not_take_is_a_loss() {
    let site = site();
    let limited = r#"trap '' XFSZ; ulimit -f 16; exec "$@" >/dev/null"#;
    let mut command = site.scrubbed("/bin/sh");
    command.args(["-c", limited, "sh", env!("CARGO_BIN_EXE_telemetry")]);
    command.args("run --config job.toml --keep-output -- seq 100000".split(' '));
    let loss = "the copy of the job's output is incomplete";
    run(&mut command).exited(0).said(loss);
    let dropped = site.record("job/run.json")["dropped"].to_string();
    assert!(dropped.contains(loss), "{dropped}");
}

#[test]
fn a_run_that_is_killed_has_no_end() {
    let site = site();
    let running = Run::start(&mut site.command(&[], WAITING));
    site.wait_for("url");
    drop(running);
    assert!(site.record("job/run.json")["ended_ms"].is_null());
    fs::write(site.path("done"), "").unwrap();
}

#[test]
fn a_collector_that_did_not_start_is_a_loss() {
    let site = Site::new("");
    site.configure(&format!("{BASE}required = false"));
    site.collector("exit 1");
    site.run("true").exited(0);
    assert!(
        site.record("job/run.json")["dropped"][0]
            .as_str()
            .unwrap()
            .contains("did not start")
    );
}

#[test]
fn what_the_collector_gave_up_is_a_loss_and_a_retry_or_a_remark_is_not() {
    let site = Site::new("");
    let line = |message: &str, more: &str| {
        let fields = r#""otelcol.component.id": "otlphttp", "otelcol.signal": "traces""#;
        format!("time\twarn\tfile.go:1\t{message}\t{{{fields}, {more}}}\n")
    };
    let log = [
        line(
            "Exporting failed. Will retry the request after interval.",
            r#""error": "busy""#,
        ),
        line(
            "Partial success response",
            r#""message": "a remark", "dropped_spans": 0"#,
        ),
        line(
            "Partial success response",
            r#""message": "too\u001bold", "dropped_spans": 2"#,
        ),
        line(
            "Exporting failed. Rejecting data.",
            r#""error": "full", "rejected_items": 3"#,
        ),
    ];
    fs::write(site.path("log"), log.concat()).unwrap();
    site.collector(&format!("cat log; {}", HEALTHY.replace("exit 0", "exit 1")));
    let loss = "dropped 5 spans for the backend: too old";
    site.run("true").exited(0).said(loss);
    let unflushed =
        "perhaps the last traces, metrics and logs, as the collector did not stop cleanly";
    assert_eq!(
        site.record("job/run.json")["dropped"],
        json!([loss, unflushed])
    );
}

#[test]
fn a_job_that_cannot_be_started_has_an_end_and_no_exit_code() {
    let site = Site::new("env.PATH = 'nowhere'");
    let mut command = site.scrubbed(env!("CARGO_BIN_EXE_telemetry"));
    run(command.args(["run", "--config", "job.toml", "--", "true"])).exited(2);
    let record = site.record("job/run.json");
    assert!(record["ended_ms"].is_u64() && record["exit_code"].is_null());
}

#[test]
fn the_rows_that_an_earlier_run_dropped_are_no_loss_of_this_one() {
    let site = site();
    for (name, rows) in [("a", 3), ("b", 2)] {
        let meta =
            json!({"schema_version": 1, "rows_written": 0, "rows_dropped": rows, "closed": 1});
        let job = format!("cd $TELEMETRY_DIR; touch {name}.jsonl; echo '{meta}' >{name}.meta.json");
        site.run(&job).exited(0);
        let loss = format!("{rows} request row(s), by the engine's own count");
        assert_eq!(site.record("job/run.json")["dropped"], json!([loss]));
    }
}

#[test]
fn a_job_that_obeys_a_signal_to_stop_was_cancelled() {
    for (signal, stopped) in [(SIGTERM, json!("cancelled")), (SIGUSR1, json!(null))] {
        let site = site();
        let job = format!("trap 'exit 0' TERM USR1; {WAITING}");
        let running = Run::start(&mut site.command(&[], &job));
        site.wait_for("url");
        running.signal(signal);
        running.finish().exited(0);
        assert_eq!(site.record("job/run.json")["stopped"], stopped);
    }
}

#[test]
fn the_spans_that_processes_dropped_are_a_loss() {
    let site = site();
    let running = Run::start(&mut site.command(&[], WAITING));
    site.wait_for("url");
    let url = site.read("url").replace("traces", "metrics");
    for (process, count) in [("a", json!("3")), ("b", json!(4)), ("a", json!("10"))] {
        let sum =
            json!({ "isMonotonic": true, "dataPoints": [{ "asInt": count, "timeUnixNano": "1" }] });
        let metric = json!({ "name": "telemetry.spans.dropped", "sum": sum });
        let resource =
            json!({ "attributes": [{ "key": "id", "value": { "stringValue": process } }] });
        let batch = json!({ "resourceMetrics": [{ "resource": resource, "scopeMetrics": [{ "metrics": [metric] }] }] });
        assert_eq!(
            post(&url, Some(site.read("token").trim()), &batch.to_string()),
            200
        );
    }
    fs::write(site.path("done"), "").unwrap();
    running.finish().exited(0).said("14 span(s) were dropped");
    assert!(site.read("job/run.json").contains("14 span(s)"));
}

#[test]
fn a_folder_of_the_first_release_takes_another_run_and_still_opens() {
    let (site, frozen) = (site(), include_str!("frozen/run-v1.json"));
    fs::create_dir(site.path("job")).unwrap();
    fs::write(site.path("job/run.json"), frozen).unwrap();
    site.run("true").exited(0);
    assert_eq!(site.read("job/run.1.json"), frozen);
    let id = site.record("job/run.1.json")["run_id"].take();
    let mut read = site.scrubbed(env!("CARGO_BIN_EXE_telemetry"));
    let answer = run(read.args(["job", "job/run.1.json", "--format", "json"]));
    assert!(
        answer.stdout.contains(id.as_str().unwrap()),
        "{}",
        answer.stderr
    );
}
