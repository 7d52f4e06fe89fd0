//! Whether one run was worse than another.

use std::process::Output;

use serde_json::{Value, json};

use crate::planted::{Job, Stall};
use crate::{assert_says, json, run};

fn compare(this: &Job, base: &Job, options: &[&str]) -> Output {
    let (this, base) = (this.folder(), base.folder());
    let against = ["--against", base.path().to_str().unwrap()];
    run("job", this.path(), &[&against, options].concat())
}

#[track_caller]
fn assert_worse(this: &Job, base: &Job, reason: &str) {
    let output = compare(this, base, &[]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1), "{text}");
    assert_says(text.lines().nth(2).unwrap(), &["Worse than", reason]);
}

/// Requests that come by chance, wait for each other, and differ widely in length.
fn queue(seed: u64, requests: usize, slowness: impl Fn(usize) -> f64) -> Job {
    let (mut job, mut arrival, mut end) = (Job::new(seed), 0.0, 0.0);
    for number in 0..requests {
        arrival -= 0.1 * (1.0 - job.random.f64()).ln();
        let tokens = 2 + job.random.u32(..7).pow(2);
        let each = 0.003 * (0.8 + 0.4 * job.random.f64()) * slowness(number);
        let first = arrival.max(end) + 2.0 * each;
        end = first + each * f64::from(tokens - 1);
        job.row(&Value::Null, [arrival, first, end], tokens);
    }
    job.ending = json!({"ended_ms": job.began * 1000 + (end * 1e3) as u64});
    job
}

fn server(seed: u64, slowness: f64) -> Job {
    Job::server(seed, slowness, Stall::None)
}

#[test]
fn a_run_that_is_half_again_slower_fails() {
    let (slow, base) = (server(1, 1.5), server(2, 1.0));
    let output = compare(&slow, &base, &[]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        text.lines().nth(2).unwrap().starts_with("Worse than"),
        "{text}"
    );
    assert!(text.contains("cannot show the noise between runs"));
    assert_eq!(
        compare(&slow, &base, &["--tolerance", "70%"]).status.code(),
        Some(0)
    );
    assert_eq!(
        compare(&base, &slow, &[]).status.code(),
        Some(0),
        "faster is not worse"
    );

    let (slow, base) = (slow.folder(), base.folder());
    let answer = json(
        "job",
        slow.path(),
        &["--against", base.path().to_str().unwrap()],
    );
    let checks = answer["against"]["checks"].as_array().unwrap();
    let median = checks.iter().find(|it| it["name"] == "total p50").unwrap();
    let [low, high]: [f64; 2] = serde_json::from_value(median["interval"].clone()).unwrap();
    assert!(0.2 < low && low < 0.5 && 0.5 < high, "{median}");
}

#[test]
fn two_runs_of_the_same_load_pass_95_times_in_100() {
    let failures = (0..100).filter_map(|seed| {
        let requests = [20, 60, 200, 600][seed as usize % 4];
        // The machine's speed differs a little from run to run.
        let [this, base] = [seed, seed + 500].map(|seed| {
            let speed = 0.97 + 0.06 * fastrand::Rng::with_seed(seed).f64();
            queue(seed, requests, |_| speed)
        });
        let output = compare(&this, &base, &[]);
        let text = String::from_utf8(output.stdout).unwrap();
        (!output.status.success()).then(|| text.lines().nth(2).unwrap().to_owned())
    });
    let failures = Vec::from_iter(failures);
    assert!(failures.len() <= 5, "{failures:#?}");
}

#[test]
fn six_requests_are_enough_and_three_never_pass() {
    assert_worse(&queue(1, 6, |_| 25.0), &queue(2, 6, |_| 1.0), "TPOT p50");
    let output = compare(&queue(1, 3, |_| 1.0), &queue(2, 3, |_| 1.0), &[]);
    assert_eq!(output.status.code(), Some(2));
    assert_says(
        &String::from_utf8_lossy(&output.stdout),
        &["cannot be judged", "too few"],
    );
}

#[test]
fn a_slowdown_in_a_part_of_the_run_fails() {
    let late = queue(1, 400, |number| if number >= 300 { 2.0 } else { 1.0 });
    assert_worse(&late, &queue(2, 400, |_| 1.0), "TPOT p90");
}

#[test]
fn failed_requests_and_a_lower_throughput_fail() {
    let (mut failing, mut sparse, base) = (server(1, 1.0), server(1, 1.0), server(2, 1.0));
    for row in failing.rows.iter_mut().skip(10) {
        row["terminal_state"] = json!("error");
    }
    assert_worse(
        &failing,
        &base,
        "failures of requests (90 of 100; before, 0 of 100)",
    );
    sparse.rows = sparse.rows.into_iter().step_by(2).collect();
    assert_worse(&sparse, &base, "ok requests");
    assert_worse(&Job::new(1), &base, "no requests");
}

#[test]
fn a_job_that_failed_fails_but_a_server_may_be_stopped() {
    let ended = |seed, ending: &Value| {
        let mut job = server(seed, 1.0);
        job.ending = ending.clone();
        job
    };
    let (clean, crashed) = (json!({}), json!({"exit_code": 1}));
    let stopped = json!({"exit_code": null, "signal": 15, "stopped": "cancelled"});
    for (this, base) in [
        (&crashed, &clean),
        (&crashed, &crashed),
        (&stopped, &clean),
        (&json!({"stopped": "out_of_time"}), &clean),
        (&json!({"exit_code": null, "signal": 11}), &stopped),
        (&json!({"exit_code": null, "ended_ms": null}), &clean),
    ] {
        assert_worse(&ended(1, this), &ended(2, base), "the job (");
    }
    let output = compare(
        &ended(1, &stopped),
        &ended(2, &json!({"exit_code": 143})),
        &[],
    );
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn trainers_are_judged_by_the_time_for_a_step() {
    let trainer = |seed, compute: f64, reduce: f64| {
        let (mut job, mut now) = (Job::new(seed), 0.0);
        for _ in 0..100 {
            for (kind, time) in [
                (("compute", "productive"), compute),
                (("all_reduce", "idle"), reduce),
            ] {
                let end = now + time * (0.9 + 0.2 * job.random.f64());
                job.span(0, kind, now, end, &Value::Null);
                now = end;
            }
        }
        job
    };
    let base = trainer(1, 0.1, 0.012);
    assert_worse(&trainer(2, 0.1, 0.202), &base, "time for a step");
    assert_worse(&trainer(2, 0.1, 0.202), &base, "span all_reduce");
    assert_worse(&trainer(2, 0.15, 0.012), &base, "span compute");
    for as_fast in [trainer(2, 0.1, 0.012), trainer(2, 0.08, 0.032)] {
        let output = compare(&as_fast, &base, &[]);
        assert!(output.status.success(), "{output:?}");
    }
}

#[test]
fn stalls_that_the_base_lacks_fail_but_one_alone_may_be_chance() {
    let trainer = |seed, stall: fn(u32) -> f64| {
        let (mut job, mut now) = (Job::new(seed), 0.0);
        for step in 1..=1000 {
            let end = now + 0.1 * (0.9 + 0.2 * job.random.f64()) + stall(step);
            job.span(0, ("step", "productive"), now, end, &Value::Null);
            now = end;
        }
        job
    };
    let saves = |step| if step % 130 == 0 { 7.0 } else { 0.0 };
    let once = |step| if step == 500 { 15.0 } else { 0.0 };
    let even = trainer(1, |_| 0.0);
    assert_worse(&trainer(2, saves), &even, "time for a step");
    for (this, base) in [
        (trainer(2, saves), &trainer(1, saves)),
        (trainer(2, once), &even),
    ] {
        let output = compare(&this, base, &[]);
        assert!(output.status.success(), "{output:?}");
    }
}

#[test]
fn a_comparison_that_cannot_fail_is_refused() {
    let folder = server(1, 1.0).folder();
    let record = folder.path().join("run.json");
    let itself = run(
        "job",
        folder.path(),
        &["--against", record.to_str().unwrap()],
    );
    assert_eq!(itself.status.code(), Some(2));
    assert_says(&String::from_utf8_lossy(&itself.stderr), &["the same run"]);
}
