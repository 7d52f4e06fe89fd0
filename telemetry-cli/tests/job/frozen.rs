//! Folders that 0.1 wrote beside real programs, whose truth is known.
//!
//! Four are of torchrun with three ranks, and three of llama-server. They are trimmed, and the
//! larger files are gzipped.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::{assert_says, json, run, text_of};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/job/frozen/v1")
        .join(name)
}

/// Rank 2 loads for 150 ms more at each of 40 steps, and the others wait inside `backward`.
#[test]
fn a_slow_loader_is_named_by_its_rank_or_else_its_resource() {
    for (name, process) in [
        ("slow-loader", "rank 2"),
        ("plain-spans", "torchrun b5b1ae4b"),
    ] {
        let answer = json("job", folder(name), &[]);
        let [slow] = &answer["stragglers"].as_array().unwrap()[..] else {
            panic!("{answer}")
        };
        assert_eq!([&slow["process"], &slow["span"]], [process, "data"]);
        assert!(
            (slow["lost_s"].as_f64().unwrap() - 6.0).abs() < 0.1,
            "{slow}"
        );
        assert_eq!(
            (&answer["warnings"], &answer["silence"]["is_long"]),
            (&json!([]), &json!(false))
        );
    }
    let words = Vec::from_iter(text_of(folder("plain-spans")).split_whitespace()).join(" ");
    assert_says(
        &words,
        &[
            "data 120 0 8.46 s 20.4 ms 177.0 ms",
            "first span: 22.07 s",
            "the last: 6.82 s",
        ],
    );
}

#[test]
fn a_hang_is_told_with_each_ranks_last_span() {
    let text = text_of(folder("hang"));
    assert_says(
        text.lines().nth(2).unwrap(),
        &[
            "No span ended in the last 24.13 s",
            "spans: step on rank 1 at 22.08 s, backward on rank 2 at 22.13 s, backward on rank 0",
        ],
    );
    assert!(!text.contains("wait for"), "{text}");
}

#[test]
fn the_first_error_is_told_and_not_those_that_it_caused() {
    let text = text_of(folder("exception"));
    assert_says(
        text.lines().nth(2).unwrap(),
        &["data on rank 1, at 28.20 s: ZeroDivisionError: division by zero"],
    );
    assert!(
        !text.contains("wait for") && !text.contains("closed by peer"),
        "{text}"
    );
}

#[test]
fn requests_that_were_refused_count() {
    let base = folder("chat-base");
    let output = run(
        "job",
        folder("chat-errors"),
        &["--against", base.to_str().unwrap()],
    );
    assert_eq!(output.status.code(), Some(1));
    assert_says(
        &String::from_utf8_lossy(&output.stdout),
        &["(10 of 20; before, 0 of 21)", "Error code: 400"],
    );
    assert_eq!(
        json("requests summary", folder("chat-errors"), &[])["outcomes"]["error"],
        10
    );
    let long = json("job", base, &[])["requests"]["slowest"][1].take();
    assert_eq!(
        (&long["tokens_ratio"], &long["causes"]),
        (&json!(20.0), &json!([]))
    );
}

#[test]
fn a_dead_replica_is_named_and_metrics_are_in_every_format() {
    let folder = folder("dead-replica");
    let answer = json("job", &folder, &[]);
    assert_eq!(answer["outages"].as_array().unwrap().len(), 1);
    assert_eq!(
        answer["metrics"][1]["name"],
        "llamacpp:tokens_predicted_total"
    );
    for format in ["text", "html"] {
        let output = run("job", &folder, &["--format", format]).stdout;
        assert_says(
            &String::from_utf8_lossy(&output),
            &[
                "b node1:18472 stopped answering between 6.72 s and 7.72 s",
                "llamacpp:requests_processing",
            ],
        );
    }
}
