//! Who has the time.

use serde_json::{Value, json};

use crate::{answer, line, run, span};

fn nested_and_overlapping() -> String {
    line(
        0,
        &[
            span(1, "run", "", 0, 100),
            span(2, "step", "productive", 10, 50),
            span(3, "copy", "overhead", 20, 30),
            span(4, "retry", "wasted", 22, 25),
            span(5, "wait", "idle", 45, 60),
            span(6, "step", "productive", 70, 80),
        ],
    )
}

#[test]
fn the_span_that_started_last_has_the_time() {
    let rank = json!({
        "rank": 0,
        "process": "rank 0",
        "wall_s": 100.0,
        "buckets": {"productive": 35.0, "overhead": 7.0, "wasted": 3.0, "idle": 15.0},
        "unaccounted_s": 40.0,
        "spans": [
            {"name": "step", "bucket": "productive", "count": 2, "time_s": 35.0},
            {"name": "wait", "bucket": "idle", "count": 1, "time_s": 15.0},
            {"name": "copy", "bucket": "overhead", "count": 1, "time_s": 7.0},
            {"name": "retry", "bucket": "wasted", "count": 1, "time_s": 3.0},
        ],
    });
    assert_eq!(
        answer(&[&nested_and_overlapping()]),
        json!({"ranks": [rank], "skipped_spans": 0})
    );
}

#[test]
fn the_text_has_each_bucket_with_its_spans() {
    let output = run(&[&nested_and_overlapping()], &[]);
    let expected = "\
rank 0: 100.00 s
  productive   35.00 s  35.0%
    step ×2    35.00 s  35.0%
  overhead      7.00 s   7.0%
    copy ×1     7.00 s   7.0%
  idle         15.00 s  15.0%
    wait ×1    15.00 s  15.0%
  wasted        3.00 s   3.0%
    retry ×1    3.00 s   3.0%
  unaccounted  40.00 s  40.0%
";
    assert_eq!(str::from_utf8(&output.stdout).unwrap(), expected);
}

#[test]
fn of_two_that_start_together_the_shorter_has_the_time_and_then_the_child() {
    let mut child = span(3, "a", "wasted", 0, 4);
    child["parentSpanId"] = json!("0000000000000002");
    let mut spans = [
        span(1, "m", "idle", 0, 10),
        span(2, "z", "overhead", 0, 4),
        child,
    ];
    for _ in 0..3 {
        spans.rotate_left(1);
        let buckets = json!({"productive": 0.0, "overhead": 0.0, "wasted": 4.0, "idle": 6.0});
        assert_eq!(answer(&[&line(0, &spans)])["ranks"][0]["buckets"], buckets);
    }
}

#[test]
fn a_wait_takes_time_only_from_the_spans_that_it_is_inside() {
    let with = |mut span: Value, key: &str, value: String| {
        span[key] = json!(value);
        span
    };
    let under = |parent: u64, span| with(span, "parentSpanId", format!("{parent:016x}"));
    let (step, wait) = (
        span(1, "step", "productive", 0, 100),
        span(2, "wait", "idle", 15, 110),
    );
    let mut polling = wait.clone();
    let polls = json!({"key": "goodput.polls", "value": {"intValue": "9"}});
    polling["attributes"].as_array_mut().unwrap().push(polls);
    let beside = span(4, "other", "productive", 5, 50);
    for (others, productive) in [
        (vec![polling], 100.0),
        (vec![with(wait.clone(), "traceId", "f".repeat(32))], 100.0),
        (vec![under(9, wait.clone())], 100.0),
        (vec![under(1, wait.clone())], 15.0),
        (
            vec![
                under(3, wait.clone()),
                under(1, span(3, "umbrella", "", 1, 99)),
            ],
            15.0,
        ),
        (vec![under(1, wait.clone()), beside], 50.0),
        (vec![under(2, wait)], 100.0),
    ] {
        let text = line(0, &[others, vec![step.clone()]].concat());
        let buckets = &answer(&[&text])["ranks"][0]["buckets"];
        assert_eq!(
            [&buckets["productive"], &buckets["idle"]],
            [productive, 110.0 - productive],
            "{text}"
        );
    }
}

#[test]
fn ranks_are_kept_apart_and_joined_across_files() {
    let first = line(10, &[span(1, "step", "productive", 0, 5)])
        + &line(2, &[span(2, "wait", "idle", 1, 2)]);
    let second = line(10, &[span(3, "step", "productive", 7, 8)]);
    let answer = answer(&[&first, &second]);
    let summary = |rank: &Value| json!([rank["rank"], rank["wall_s"], rank["unaccounted_s"]]);
    let ranks: Vec<_> = answer["ranks"]
        .as_array()
        .unwrap()
        .iter()
        .map(summary)
        .collect();
    assert_eq!(ranks, [json!([2, 1.0, 0.0]), json!([10, 8.0, 2.0])]);
}

#[test]
fn any_spans_give_what_counting_second_by_second_gives() {
    const BUCKETS: [&str; 5] = ["productive", "overhead", "idle", "wasted", ""];
    let mut random = fastrand::Rng::with_seed(7);
    let mut case = || {
        let mut starts: Vec<u64> = (0..60).collect();
        random.shuffle(&mut starts);
        starts.truncate(random.usize(1..25));
        let with_end = |start| (start, start + random.u64(0..30), BUCKETS[random.usize(..5)]);
        starts.into_iter().map(with_end).collect::<Vec<_>>()
    };
    let cases: Vec<_> = (0..300).map(|_| case()).collect();
    let lines = (0..).zip(&cases).map(|(rank, spans)| {
        let spans = spans
            .iter()
            .map(|&(start, end, bucket)| span(start + 1, "work", bucket, start, end));
        line(rank, &spans.collect::<Vec<_>>())
    });
    let answer = answer(&[&lines.collect::<String>()]);
    for (rank, spans) in cases.iter().enumerate() {
        let owner = |second: u64| {
            let open = spans.iter().filter(|(start, end, bucket)| {
                (*start..*end).contains(&second) && !bucket.is_empty()
            });
            open.max().map_or("", |(.., bucket)| bucket)
        };
        let wall = spans.iter().map(|span| span.0).min().unwrap()
            ..spans.iter().map(|span| span.1).max().unwrap();
        for bucket in BUCKETS {
            let seconds = wall
                .clone()
                .filter(|&second| owner(second) == bucket)
                .count() as f64;
            let found = &answer["ranks"][rank];
            let found = if bucket.is_empty() {
                &found["unaccounted_s"]
            } else {
                &found["buckets"][bucket]
            };
            assert_eq!(*found, json!(seconds), "{bucket:?} of {spans:?}");
        }
    }
}
