//! What a span holds, and when it is made.

use std::panic::catch_unwind;
use std::time::Duration;

use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_ops::{Bucket, Catalog, Span, testing};

use crate::host::*;

#[test]
fn a_span_has_its_parent_its_bucket_and_both_sets_of_attributes() {
    let exported = record(|| {
        let _run = RUN.enter();
        let kernel = KERNEL.enter_with(|| Backend { backend: "Triton" });
        drop(STEP.enter());
        kernel.end_with(|| Outcome { tokens: 7 });
        drop(STEP.enter());
    });
    assert_eq!(
        exported.tree(),
        ["step<kernel", "kernel<run", "step<run", "run<"]
    );
    let spans = exported.spans();
    assert_eq!(
        attributes(&spans[1]),
        json!({"goodput.bucket": "productive", "backend": "triton", "tokens": 7})
    );
    assert_eq!(attributes(&spans[3]), json!({}));
}

#[test]
fn each_kind_of_value_becomes_an_attribute_or_is_left_out() {
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Kinds {
        huge: u64,
        share: f32,
        pause: Duration,
        unset: Option<u32>,
        not_a_number: f64,
        #[telemetry]
        sizes: Vec<i32>,
        gaps: Vec<Option<bool>>,
        inner: Backend,
        #[telemetry(skip)]
        _prompt: &'static str,
    }
    static KINDS: Span<Kinds> = Span::umbrella("kinds", &STEPS, "");
    static CATALOG: Catalog = Catalog::new("host").spans(&[&KINDS]);
    let kinds = || Kinds {
        huge: u64::MAX,
        share: 0.9,
        pause: Duration::from_millis(1500),
        unset: None,
        not_a_number: f64::NAN,
        sizes: vec![1, -2],
        gaps: vec![Some(true), None],
        inner: Backend {
            backend: "triton CANARY",
        },
        _prompt: "CANARY",
    };
    let _turn = turn();
    let exported = Exported(testing::record(&CATALOG, || drop(KINDS.enter_with(kinds))));
    assert_eq!(
        attributes(&exported.spans()[0]),
        json!({"huge": u64::MAX.to_string(), "share": 0.9, "pause": 1.5, "sizes": [1, -2], "gaps": "[true,null]"})
    );
}

#[test]
fn a_span_whose_group_is_off_evaluates_nothing_and_leaves_no_gap() {
    let exported = record_with("span_groups = 'step'", || {
        let _run = RUN.enter();
        let kernel = KERNEL.enter_with(|| unreachable!());
        drop(STEP.enter());
        kernel.end_with(|| unreachable!());
    });
    assert_eq!(exported.tree(), ["step<run", "run<"]);
}

#[test]
fn a_trace_is_sampled_whole() {
    let never = record_with("sampling_ratio = 0", || {
        drop(KERNEL.enter_with(|| unreachable!()))
    });
    assert!(never.spans().is_empty());
    let half = record_with("sampling_ratio = 0.5", || {
        (0..400).for_each(|_| RUN.start().in_scope(|| drop(STEP.enter())));
    });
    let tree = half.tree();
    assert!((2..800).contains(&tree.len()));
    assert!(tree.chunks(2).all(|trace| trace == ["step<run", "run<"]));
}

#[test]
fn a_scope_overrides_the_bucket_of_leaves_alone() {
    let exported = record(|| {
        let outer = RUN.start();
        let wasted = Bucket::Wasted.enter();
        outer.in_scope(|| drop(STEP.enter()));
        drop(RUN.enter());
        drop(WAIT.start());
        let overhead = Bucket::Overhead.enter();
        drop(STEP.enter());
        drop((overhead, wasted));
        drop(STEP.enter());
    });
    assert_eq!(
        exported.buckets(),
        ["wasted", "-", "idle", "overhead", "productive", "-"]
    );
}

#[test]
fn a_wait_is_one_span_that_counts_polls_and_adopts_nothing() {
    let exported = record(|| {
        let _run = RUN.enter();
        let mut waiting = WAIT.start();
        (0..1000).for_each(|_| waiting.polled());
        drop(STEP.enter());
    });
    assert_eq!(exported.tree(), ["step<run", "wait<run", "run<"]);
    assert_eq!(
        attributes(&exported.spans()[1]),
        json!({"goodput.bucket": "idle", "goodput.polls": 1000})
    );
}

#[test]
fn a_failure_has_no_text() {
    let exported = record(|| {
        STEP.enter().fail();
        catch_unwind(|| {
            let _step = STEP.enter();
            panic!("CANARY");
        })
        .unwrap_err();
        drop(STEP.enter());
    });
    let statuses: Vec<_> = exported
        .spans()
        .iter()
        .map(|span| span["status"]["code"].clone())
        .collect();
    assert_eq!(statuses, [2, 2, 0]);
    assert_eq!(exported.tree(), ["step<"; 3]);
    assert!(!exported.0.contains("CANARY"));
}

#[test]
fn a_span_that_starts_while_attributes_are_read_keeps_its_own() {
    #[derive(Telemetry)]
    struct Measured {
        #[telemetry(with = measure)]
        depth: u32,
    }
    fn measure(depth: &u32) -> u32 {
        drop(KERNEL.enter_with(|| Backend { backend: "cuda" }));
        *depth
    }
    static OUTER: Span<Measured> = Span::umbrella("outer", &STEPS, "");
    static BOTH: Catalog = Catalog::new("host").spans(&[&OUTER, &KERNEL]);

    let _turn = turn();
    let lines = testing::record(&BOTH, || drop(OUTER.enter_with(|| Measured { depth: 7 })));
    let spans = Exported(lines).spans();
    assert_eq!(attributes(&spans[0])["backend"], "cuda");
    assert_eq!(attributes(&spans[1]), json!({"depth": 7}));
}
