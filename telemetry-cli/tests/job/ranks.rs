//! Which rank held the others back, and which one died.

use serde_json::Value;

use crate::planted::Job;
use crate::{answer, text};

const EVEN: [f64; 2] = [0.01, 0.1];

#[test]
fn the_slow_rank_is_named_although_it_looks_best() {
    for waits_in in ["idle", "overhead"] {
        let job = Job::trainer(
            1,
            waits_in,
            |rank| if rank == 2 { [0.01, 0.15] } else { EVEN },
        );
        let answer = answer(&job);
        let (goodput, straggler) = (&answer["goodput"], &answer["stragglers"][0]);
        let productive = |of: &Value| of["buckets"]["productive"].as_f64().unwrap();
        let ranks = goodput["ranks"].as_array().unwrap();
        assert!(
            ranks
                .iter()
                .all(|rank| productive(rank) <= productive(&ranks[2]))
        );
        assert_eq!(
            productive(&goodput["total"]),
            ranks.iter().map(productive).sum::<f64>()
        );
        assert_eq!(straggler["rank"], 2);
        let wait = straggler["lost_s"].as_f64().unwrap();
        assert!((1.9..2.1).contains(&wait), "40 steps of 0.05 s: {wait}");
        let finding = text(&job).lines().nth(2).unwrap().to_owned();
        assert!(
            finding.starts_with("The others wait for rank 2") && finding.ends_with("in compute."),
            "{finding}"
        );
    }
}

#[test]
fn even_ranks_and_unevenly_loaded_replicas_have_no_straggler() {
    let mut replicas = Job::new(1);
    for (rank, requests) in [(0, 10), (1, 30), (2, 80)] {
        for start in (0..requests).map(|number| f64::from(number) / 10.0) {
            replicas.span(
                rank,
                ("step", "productive"),
                start,
                start + 0.1,
                &Value::Null,
            );
        }
        replicas.span(
            rank,
            ("wait", "idle"),
            f64::from(requests) / 10.0,
            10.0,
            &Value::Null,
        );
    }
    for job in [Job::trainer(1, "idle", |_| EVEN), replicas] {
        let answer = answer(&job);
        assert!(
            answer["goodput"].is_object() && answer["stragglers"][0].is_null(),
            "{}",
            text(&job)
        );
        assert_eq!(answer["warnings"], Value::Array(Vec::new()));
    }
}

#[test]
fn a_dead_rank_is_the_first_warning() {
    for (rank, spans_left) in [(2, 0), (3, 0), (1, 45)] {
        let mut job = Job::trainer(1, "idle", |_| EVEN);
        job.spans.get_mut(&rank).unwrap().truncate(spans_left);
        let (text, answer) = (text(&job), answer(&job));
        let finding = text.lines().nth(2).unwrap();
        assert!(
            finding.contains(&format!("rank {rank} ")) && finding.contains("die"),
            "{text}"
        );
        assert!(answer["stragglers"][0].is_null(), "{text}");
    }
}

#[test]
fn a_rank_that_dies_at_the_end_is_not_called_slow() {
    let mut job = Job::trainer(1, "idle", |_| EVEN);
    for rank in [0, 2, 3] {
        job.span(
            rank,
            ("all_reduce", "idle"),
            10.0,
            610.0,
            &serde_json::Value::Null,
        );
    }
    assert!(answer(&job)["stragglers"][0].is_null());
    assert!(
        text(&job).contains("rank 1 end long before"),
        "{}",
        text(&job)
    );
}
