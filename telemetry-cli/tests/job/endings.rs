//! How a job ended, and why.

use std::fs;

use serde_json::{Value, json};

use crate::planted::{Job, Stall, attribute};
use crate::{answer, assert_says, json, run, text};

fn trainer(ending: Value) -> Job {
    let mut job = Job::trainer(0, "idle", |_| [0.01, 0.1]);
    job.ending = ending;
    job
}

fn fail(job: &mut Job, rank: u32, name: &str, end: f64, error: &str) {
    job.span(rank, (name, "idle"), end - 0.01, end, &Value::Null);
    let span = job.spans.get_mut(&rank).unwrap().last_mut().unwrap();
    span["status"] = json!({"code": 2, "message": error});
}

#[test]
fn each_ending_is_a_sentence_in_job_and_a_warning_in_goodput() {
    for (ending, words) in [
        (json!({"stopped": "cancelled"}), "was cancelled"),
        (
            json!({"stopped": "out_of_time", "exit_code": 143}),
            "ran out of time",
        ),
        (
            json!({"signal": 11, "exit_code": null}),
            "was killed by SIGSEGV",
        ),
        (json!({"exit_code": 139}), "139 (128 + SIGSEGV)"),
        (
            json!({"dropped": ["14276 spans"]}),
            "lost data: 14276 spans",
        ),
    ] {
        let job = trainer(ending);
        assert_says(&text(&job), &[words]);
        assert_says(
            &json("goodput", job.folder().path(), &[])["warnings"].to_string(),
            &[words],
        );
    }
    let long = trainer(json!({"ended_ms": 1_790_257_999_610_u64}));
    assert_says(
        &text(&long),
        &["after 2days 23h 40m", "to 2026-09-24T13:53:19"],
    );

    let mut never = Job::new(0);
    never.ending =
        json!({"exit_code": null, "dropped": ["everything, as the job could not be started"]});
    assert_says(&text(&never), &["engine could not be started"]);
    assert_eq!(answer(&never)["warnings"], json!([]));
}

#[test]
fn a_frozen_server_is_not_called_productive() {
    let mut job = Job::server(0, 1.0, Stall::None);
    job.ending = json!({"ended_ms": (job.began + 48) * 1000, "signal": 9, "exit_code": null});
    let words = Vec::from_iter(text(&job).split_whitespace()).join(" ");
    assert_says(
        &words,
        &[
            "No span ended in the last 36.00 s",
            "still open are missing",
            "whole run 48.00 s 2",
        ],
    );
}

/// A server that has no request after 12 s, and ends at 48 s.
fn quiet_server(mut ending: Value) -> Job {
    let mut job = Job::server(0, 1.0, Stall::None);
    ending["ended_ms"] = json!((job.began + 48) * 1000);
    job.ending = ending;
    job
}

#[test]
fn an_idle_server_has_not_hung_and_is_no_worse() {
    let mut job = quiet_server(json!({"stopped": "cancelled"}));
    let said = text(&job);
    assert!(
        said.contains("36.00 s, in which the server seems idle") && !said.contains("hung"),
        "{said}"
    );
    let base = Job::server(0, 1.0, Stall::None).folder();
    let compared = run(
        "job",
        job.folder().path(),
        &["--against", base.path().to_str().unwrap()],
    );
    assert_eq!(compared.status.code(), Some(0), "{compared:?}");

    // Without rows, only the kind of a span tells a server from a loop that has stopped.
    job.rows.clear();
    assert_eq!(answer(&job)["silence"]["is_long"], true);
    job.spans.get_mut(&0).unwrap()[0]["kind"] = json!(2);
    assert_eq!(answer(&job)["silence"]["is_long"], false);
}

#[test]
fn a_servers_metrics_tell_whether_it_was_stuck() {
    let cancelled = json!({"stopped": "cancelled"});
    let killed = json!({"signal": 9, "exit_code": null});
    for (ending, service, metric, value, is_hung) in [
        (&cancelled, "vllm", "vllm_num_requests_running", 2, true),
        (&killed, "vllm", "vllm_num_requests_running", 0, false),
        (&killed, "node-exporter", "node_load1", 1, true),
    ] {
        let job = quiet_server(ending.clone());
        let points = [20.0, 47.0]
            .map(|time| json!({"timeUnixNano": job.nanoseconds(time), "asDouble": value}));
        let batch = json!({"resourceMetrics": [{
            "resource": {"attributes": [attribute("job.run_id", job.id), attribute("service.name", service)]},
            "scopeMetrics": [{"metrics": [{"name": metric, "gauge": {"dataPoints": points}}]}],
        }]});
        let folder = job.folder();
        fs::write(folder.path().join("otel/metrics.jsonl"), batch.to_string()).unwrap();
        let silence = &json("job", folder.path(), &[])["silence"];
        assert_eq!(
            [&silence["is_long"], &silence["is_idle"]],
            [is_hung, !is_hung],
            "{metric}"
        );
    }
}

#[test]
fn a_job_that_is_stopped_in_a_usual_pause_has_not_hung() {
    let mut job = Job::new(0);
    for start in [0.0, 60.0, 120.0, 180.0] {
        job.span(0, ("step", "productive"), start, start + 60.0, &Value::Null);
    }
    for (end, is_long) in [(290, false), (400, true)] {
        job.ending = json!({"ended_ms": (job.began + end) * 1000, "stopped": "out_of_time"});
        assert_eq!(answer(&job)["silence"]["is_long"], is_long);
    }
}

#[test]
fn an_error_that_was_survived_does_not_hide_the_fatal_one() {
    let mut job = trainer(json!({"exit_code": 1}));
    fail(&mut job, 0, "fetch", 1.0, "timed out");
    fail(&mut job, 3, "save", 5.0, "disk full");
    assert_says(
        &text(&job),
        &[
            "The first is fetch on rank 0",
            "ended a process is save on rank 3, at 5.00 s: disk full",
        ],
    );
}

#[test]
fn a_killed_rank_is_named_beside_the_errors_of_the_others() {
    let mut job = trainer(json!({"exit_code": 1}));
    for rank in [0, 1, 3] {
        fail(
            &mut job,
            rank,
            "all_reduce",
            4.8,
            "connection closed by peer",
        );
    }
    assert_says(
        &text(&job),
        &["Before that, rank 2 had stopped with no error"],
    );
}
