//! Why the slowest request was slow.

use serde_json::{Value, json};

use crate::planted::{Job, Stall, attribute};
use crate::{answer, assert_says, json, run, text};

fn first_cause(job: &Job) -> Value {
    answer(job)["requests"]["slowest"][0]["causes"][0].take()
}

#[test]
fn a_planted_stall_is_named_first_with_trace_ids_and_without() {
    for (stall, name, own) in [
        (Stall::Beside("compact", "overhead"), "compact", false),
        (Stall::Beside("pause", "idle"), "pause", false),
        (Stall::Beside("gc", ""), "gc", false),
        (Stall::Inside("fetch", "overhead"), "fetch", true),
        (Stall::Inside("lock", "idle"), "lock", true),
        (Stall::Step, "engine.step", false),
    ] {
        for seed in 0..3 {
            let mut job = Job::server(seed, 1.0, stall);
            for row in job.rows.iter_mut().filter(|_| seed > 0) {
                row["otel_trace_id"].take();
            }
            let cause = first_cause(&job);
            assert_eq!(
                (&cause["name"], &cause["own"]),
                (&json!(name), &json!(own)),
                "{}",
                text(&job)
            );
            let extra = cause["extra_s"].as_f64().unwrap();
            assert!((0.7..0.81).contains(&extra), "{name}: {extra}");
        }
    }
}

#[test]
fn the_text_leads_with_the_cause_and_invents_none() {
    let stalled = text(&Job::server(1, 1.0, Stall::Beside("compact", "overhead")));
    let finding = stalled.lines().nth(2).unwrap();
    assert!(
        finding.contains("cause is compact (meanwhile), with"),
        "{stalled}"
    );

    let calm = Job::server(1, 1.0, Stall::None);
    assert!(
        text(&calm).contains("No span took much longer than usual"),
        "{}",
        text(&calm)
    );
}

#[test]
fn a_stall_in_another_process_is_named_with_its_rank() {
    let mut job = Job::server(1, 1.0, Stall::Beside("compact", "overhead"));
    let stall = job
        .spans
        .get_mut(&0)
        .unwrap()
        .extract_if(.., |it| it["name"] == "compact")
        .collect();
    job.spans.insert(1, stall);
    assert!(text(&job).contains("cause is compact (meanwhile, on rank 1)"));
}

#[test]
fn a_stall_that_every_request_meets_is_named() {
    for stall_is_in_decode in [false, true] {
        let (mut job, none) = (Job::new(1), Value::Null);
        job.span(0, ("serve", ""), 0.0, 12.0, &none);
        job.span(0, ("compact", "overhead"), 1.3, 2.3, &none);
        for client in 0..4 {
            let arrival = 1.0 + f64::from(client) * 0.01;
            let (request, mut now) = (
                job.span(0, ("request", ""), arrival, arrival + 1.6, &none),
                arrival,
            );
            for token in 0..60 {
                let stall = f64::from(token == 30 - client);
                let start = if stall_is_in_decode { now } else { now + stall };
                now += stall + 0.01;
                job.span(0, ("decode", "productive"), start, now, &request);
            }
            job.row(&request, [arrival, arrival + 0.01, now], 60);
        }
        assert_says(&text(&job), &["cause is compact (meanwhile)"]);
    }
}

#[test]
fn a_long_request_is_not_blamed_on_the_one_that_it_held_up() {
    let mut job = Job::new(1);
    let short = (0..9).map(|at| (f64::from(at) * 0.4, 0.3, 3));
    for (arrival, length, tokens) in short.chain([(4.0, 6.0, 60), (5.0, 5.3, 3)]) {
        let request = job.span(0, ("request", ""), arrival, arrival + length, &Value::Null);
        job.row(&request, [arrival, arrival + 0.1, arrival + length], tokens);
    }
    assert_says(&text(&job), &["It made 20 times the tokens"]);
    let slowest = answer(&job)["requests"]["slowest"].take();
    assert_eq!(slowest[0]["causes"], json!([]));
    assert_eq!(slowest[1]["causes"][0]["name"], "request");
}

#[test]
fn a_paused_worker_is_named_and_not_the_one_that_had_nothing_to_do() {
    for is_in_step in [false, true] {
        let (mut job, none) = (Job::new(1), Value::Null);
        let (mut now, mut idle_since) = (0.0, [0.0; 3]);
        for number in 0..20 {
            let (arrival, pause) = (now, if number == 9 { 0.3 } else { 0.0 });
            let request = job.span(0, ("request", ""), now, now + 0.46 + pause, &none);
            for (rank, work, pause) in [(1, 0.4, 0.0), (2, 0.06, pause)] {
                let (start, end) = (
                    if is_in_step { now } else { now + pause },
                    now + pause + work,
                );
                job.span(0, ("await_tokens", "idle"), now, end, &request);
                job.span(
                    rank,
                    ("await_job", "idle"),
                    idle_since[rank as usize],
                    start,
                    &none,
                );
                job.span(rank, ("step", "productive"), start, end, &request);
                (now, idle_since[rank as usize]) = (end, end);
            }
            job.row(&request, [arrival, arrival + 0.04, now], 11);
        }
        assert_eq!(first_cause(&job)["process"], "rank 2", "{}", text(&job));
    }
}

#[test]
fn a_trace_id_tells_a_request_from_its_twin() {
    let (mut job, none) = (Job::server(1, 1.0, Stall::None), Value::Null);
    let twins = ["left", "right"].map(|name| {
        let request = job.span(0, ("request", ""), 8.0, 10.0, &none);
        job.span(0, (name, "overhead"), 8.1, 9.9, &request);
        (name, request["traceId"].clone())
    });
    for (name, trace) in twins {
        let row = &mut job.rows[0];
        (row["arrival_ts"], row["otel_trace_id"]) = (json!(job.began + 8), trace);
        (row["total_s"], row["ttft_s"], row["tpot_s"]) = (json!(2), json!(1), json!(0.1));
        let answer = answer(&job);
        let causes = answer["requests"]["slowest"][0]["causes"]
            .as_array()
            .unwrap();
        let own = Vec::from_iter(
            causes
                .iter()
                .filter(|it| it["own"] == true)
                .map(|it| &it["name"]),
        );
        assert_eq!(own, [name]);
    }
}

#[test]
fn spans_as_vllm_writes_them_stand_in_for_rows() {
    let mut job = Job::server(1, 1.0, Stall::Beside("compact", "overhead"));
    let with_rows = answer(&job)["requests"].take();
    let spans = job.spans.get_mut(&0).unwrap();
    let mut again = Vec::new();
    for (span, row) in spans
        .iter_mut()
        .filter(|it| it["name"] == "request")
        .zip(&job.rows)
    {
        // A client's span of the same request is not a second request.
        let mut client = span.clone();
        client["spanId"] = json!("00000000000000c1");
        client["attributes"] = json!([attribute("gen_ai.usage.output_tokens", 11)]);
        span["attributes"] = json!([
            {"key": "gen_ai.request.id", "value": {"stringValue": row["trace_id"]}},
            {"key": "gen_ai.usage.prompt_tokens", "value": {"intValue": "9"}},
            {"key": "gen_ai.usage.completion_tokens", "value": {"intValue": "11"}},
            {"key": "gen_ai.latency.time_to_first_token", "value": {"doubleValue": row["ttft_s"]}},
            {"key": "gen_ai.latency.e2e", "value": {"doubleValue": row["total_s"]}},
        ]);
        again.extend([client, span.clone()]);
    }
    spans.extend(again);
    assert_eq!(
        answer(&job)["requests"]["outcomes"]["ok"],
        100,
        "rows win over spans"
    );

    job.rows.clear();
    let (folder, with_spans) = (job.folder(), answer(&job));
    assert!(with_spans["notes"][0].as_str().unwrap().contains("gen_ai"));
    let summary = json("requests summary", folder.path(), &[]);
    for key in ["outcomes", "latency"] {
        assert_eq!(
            (&with_spans["requests"][key], &summary[key]),
            (&with_rows[key], &with_rows[key])
        );
    }
    assert_eq!(first_cause(&job)["name"], "compact");
    assert_eq!(
        run("requests check", folder.path(), &[]).status.code(),
        Some(2)
    );
}
