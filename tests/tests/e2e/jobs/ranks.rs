//! A Python job of three processes with the stock SDK, started as the docs say for torchrun.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::thread;
use std::time::Duration;

use telemetry_tests::programs::root;

use super::otlp::{Otlp, attribute, list};
use super::{Desk, exited, said};

/// What torchrun does for its ranks, without PyTorch.
const TORCHRUN: &str = "ranks=$2; shift 3
for rank in $(seq 0 $((ranks - 1))); do RANK=$rank WORLD_SIZE=$ranks \"$@\" & done; wait";

/// A desk, and the documented command with these arguments for `train.py`.
fn recipe(arguments: &str) -> (Desk, Command) {
    let page = include_str!("../../../../docs/operators/jobs.md");
    let (_, rest) = page.split_once("\ntelemetry run -- torchrun").unwrap();
    let (rest, _) = rest.split_once("train.py'").unwrap();
    let desk = Desk::with_python(&[]);
    desk.script("bin/torchrun", TORCHRUN);
    symlink(
        root().join("tests/tests/e2e/jobs/train.py"),
        desk.path("train.py"),
    )
    .unwrap();
    let mut shell = desk.command("sh");
    shell.args([
        "-c",
        &format!("exec telemetry run --job-dir job -- torchrun{rest}train.py {arguments}'"),
    ]);
    (desk, shell)
}

/// How many `step` spans each rank has in the folder.
fn steps(desk: &Desk) -> BTreeMap<String, usize> {
    let mut steps = BTreeMap::new();
    for span in Otlp::in_folder(&desk.path("job")).spans {
        assert_eq!(attribute(&span.resource, "job.world_size"), "3");
        let rank = attribute(&span.resource, "job.rank").to_owned();
        *steps.entry(rank).or_default() += usize::from(span.data["name"] == "step");
    }
    steps
}

#[test]
fn every_span_of_every_rank_arrives_and_the_slow_rank_is_named() {
    let (desk, mut job) = recipe("");
    let said = said(&exited(0, &mut job));
    assert!(!said.contains("warning"), "{said}");
    assert_eq!(
        steps(&desk),
        ["0", "1", "2"].map(|rank| (rank.to_owned(), 20)).into()
    );
    let answer = exited(
        0,
        desk.command("telemetry")
            .args(["job", "job", "--format", "json"]),
    );
    let answer: serde_json::Value = serde_json::from_slice(&answer.stdout).unwrap();
    let named = list(&answer["stragglers"]).map(|it| format!("{} in {}", it["rank"], it["span"]));
    assert_eq!(Vec::from_iter(named), [r#"2 in "data""#]);
}

#[test]
fn a_job_that_sigterm_kills_keeps_the_spans_that_the_sdk_would_have_held_back() {
    let (desk, mut job) = recipe("forever");
    let mut job = job.spawn().unwrap();
    // About 2 s in. By default the SDK sends nothing for 5 s.
    while !desk.path("barrier-20-0").exists() {
        assert_eq!(job.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(10));
    }
    exited(
        0,
        desk.command("sh")
            .args(["-c", &format!("kill {}", job.id())]),
    );
    assert_eq!(job.wait().unwrap().code(), Some(143));
    let steps = steps(&desk);
    assert!(
        steps.len() == 3 && steps.values().all(|count| *count >= 10),
        "{steps:?}"
    );
    assert!(desk.read("job/run.json").contains("cancelled"));
}
