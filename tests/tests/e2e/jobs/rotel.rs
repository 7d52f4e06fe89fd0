//! `telemetry run` around the example, with Rotel as the collector.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;
use telemetry_tests::programs::{built, installed, root};

use super::otlp::{Otlp, attribute};
use super::server::{Server, unserved};
use super::{Desk, TOKEN, example, exited, said};

/// The resource of each batch of spans in a job's folder.
fn resources(job_dir: &Path) -> Vec<Value> {
    let spans = Otlp::in_folder(job_dir).spans;
    assert!(!spans.is_empty());
    spans.into_iter().map(|span| span.resource).collect()
}

/// Rotel cannot ask for a token.
#[track_caller]
fn has_only_the_warning_of_an_open_port(said: &str) {
    assert!(
        said.matches("warning").count() == 1 && said.contains("can post to your collector"),
        "{said}"
    );
}

/// A desk whose `job.toml` is the example that exports to this backend.
fn exporting_to(url: &str) -> Desk {
    let desk = Desk::with(&["rotel-agent"]);
    let config = fs::read_to_string(example("rotel-backend.toml")).unwrap();
    fs::write(
        desk.path("job.toml"),
        format!("endpoint = '{url}'\n{config}"),
    )
    .unwrap();
    desk
}

#[test]
fn the_example_leaves_traces_and_request_rows() {
    let command = "telemetry run --config examples/job/rotel.toml -- example-engine serve";
    let desk = Desk::with(&["rotel-agent"]);
    symlink(root().join("examples"), desk.path("examples")).unwrap();
    let output = exited(0, desk.command("sh").args(["-c", command]));
    has_only_the_warning_of_an_open_port(&said(&output));

    let resources = resources(&desk.path("target/job"));
    for resource in &resources {
        assert_eq!(attribute(resource, "service.name"), "example-engine");
        assert_eq!(
            attribute(resource, "job.run_id"),
            attribute(&resources[0], "job.run_id")
        );
    }
    let processes = resources
        .iter()
        .map(|it| attribute(it, "service.instance.id"));
    assert_eq!(processes.collect::<BTreeSet<_>>().len(), 3);
    assert!(said(&output).contains("request rows: "));
    let check = ["requests", "check", "target/job/requests"];
    exited(0, desk.command(built("telemetry")).args(check));
}

#[test]
fn spans_reach_the_backend_with_the_token_however_the_job_ends() {
    for (ending, code) in [("exit 0", 0), ("exit 3", 3), ("kill -KILL $$", 137)] {
        let backend = Server::start();
        let desk = exporting_to(&backend.url());
        let job = format!("example-engine serve && env >$TELEMETRY_DIR/../env && {ending}");
        let mut command = desk.run(&desk.path("job.toml"), &["--", "sh", "-c", &job]);
        let output = exited(code, &mut command);
        assert!(!format!("{output:?}").contains(TOKEN));

        let spans = backend.received().spans;
        assert!(!spans.is_empty(), "{output:?}");
        for span in spans {
            assert_eq!(attribute(&span.resource, "service.name"), "example-engine");
            assert_ne!(attribute(&span.resource, "job.run_id"), "");
        }
        assert!(desk.keeps("target/job", "OTEL_SERVICE_NAME"));
        assert!(!desk.keeps("target/job", TOKEN));
    }
}

#[test]
fn scraped_metrics_pass_through_it() {
    let (desk, server) = (Desk::with(&["rotel-agent"]), Server::start());
    let options = ["--scrape", &server.port.to_string(), "--", "true"];
    let output = exited(0, &mut desk.run(&example("rotel.toml"), &options));
    has_only_the_warning_of_an_open_port(&said(&output));
    let data = Otlp::in_folder(&desk.path("target/job"));
    assert_eq!(
        data.metric("vllm_prompt_tokens_total").data["sum"]["dataPoints"][0]["asDouble"],
        7.0
    );
    assert_eq!(
        data.metric("vllm_latency_seconds").data["histogram"]["dataPoints"][0]["sum"],
        5.5
    );
}

#[test]
fn a_wrong_token_and_a_dead_backend_are_reported() {
    let backend = Server::start();
    for (url, why) in [
        (backend.url(), "refused the token"),
        (unserved(), "timed out"),
    ] {
        let desk = exporting_to(&url);
        let mut command = desk.run(&desk.path("job.toml"), &["--", "example-engine", "serve"]);
        let said = said(&exited(0, command.env("OTEL_TOKEN", "another-token")));
        assert!(
            said.lines()
                .any(|line| line.contains("warning: dropped ") && line.contains(why)),
            "{said}"
        );
    }
}

/// `tests/slurm/run` does this under real Slurm.
#[test]
fn the_sbatch_example_runs_its_tasks_beside_one_collector() {
    let desk = Desk::with(&["rotel-agent"]);
    symlink(installed("env"), desk.path("bin/srun")).unwrap();
    let mut batch = desk.command(example("job.sbatch"));
    batch
        .arg(example("rotel.toml"))
        .args(["sh", "-c", "example-engine serve && exit 3"]);
    exited(
        3,
        batch.envs([("SLURM_JOB_ID", "77"), ("SLURM_CLUSTER_NAME", "east")]),
    );
    for resource in resources(&desk.path("jobs/77")) {
        assert_eq!(attribute(&resource, "slurm.job.id"), "77");
        assert_eq!(attribute(&resource, "job.run_id"), "east-77");
    }
}

#[test]
fn at_a_terminal_the_job_reads_keys_and_gets_ctrl_c_once() {
    let desk = Desk::with(&["rotel-agent"]);
    let mut user = desk.command(installed("python3"));
    user.arg(root().join("tests/tests/e2e/terminal.py"))
        .arg(example("rotel.toml"));
    let screen = String::from_utf8(exited(0, &mut user).stdout).unwrap();
    for words in ["read hello", "got [2, 10]", "ended with -2"] {
        assert!(screen.contains(words), "no {words:?} in {screen}");
    }
    has_only_the_warning_of_an_open_port(&screen);
    resources(&desk.path("target/job"));
}
