//! The meta blob, and what it says when the host's code panics.

use std::panic;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use telemetry_core::Telemetry;
use telemetry_tests::captured::{Captured, root, x};
use telemetry_tests::oracle::{canonical, sha256};
use telemetry_tests::reduced;

#[derive(Telemetry)]
struct EngineConfig<T> {
    unmarked: T,
    #[telemetry]
    size: u32,
    #[telemetry]
    ratio: f32,
    #[telemetry(allow = ["triton", "cutlass"])]
    backend: &'static str,
    #[telemetry]
    draft: Option<Draft>,
}

#[derive(Telemetry)]
struct Draft {
    #[telemetry]
    tokens: Option<u8>,
}

#[test]
fn the_meta_has_exactly_these_keys() {
    let config = EngineConfig {
        unmarked: String::new(),
        size: 4,
        ratio: f32::NAN,
        backend: "CANARY",
        draft: None,
    };
    let row = |key, kind, nullable, reducer: Option<&str>, allowed: Value| json!({"key": key, "kind": kind, "nullable": nullable, "reducer": reducer, "allowed": allowed});
    let table = json!([
        row(
            "backend",
            "enum",
            false,
            Some("allow"),
            json!(["cutlass", "triton"])
        ),
        row("draft", "bool", false, None, Value::Null),
        row("draft.tokens", "u8", true, None, Value::Null),
        row("ratio", "f32", false, None, Value::Null),
        row("size", "u32", false, None, Value::Null),
    ]);
    let expected = json!({
        "args_class": "EngineConfig",
        "capturable_field_count": 5,
        "capture_succeeded": true,
        "capture_version": 1,
        "captured_field_count": 2,
        "config_digest": sha256(r#"{"draft":false,"size":4}"#),
        "excluded_field_count": 2,
        "excluded_keys": ["backend", "ratio"],
        "field_policy_version": 1,
        "payload_truncated": false,
        "schema_digest": sha256(&canonical(&table)),
        "sequence_truncated": false,
        "source": "typed_config",
        "unsafe_excluded": true,
    });
    assert_eq!(root(&config).meta_json, canonical(&expected));
}

#[test]
fn args_class_looks_through_pointers() {
    let shared = std::sync::Arc::new(Draft { tokens: None });
    assert_eq!(root(&shared).meta["args_class"], "Draft");
}

fn schema_digest(captured: Captured) -> String {
    captured.meta["schema_digest"].as_str().unwrap().to_owned()
}

#[test]
fn the_schema_digest_follows_key_kind_nullability_reducer_and_allowed_values() {
    let tables = [
        x(1_u32),
        reduced!([rename = "y"] u32 = 1),
        x(1_u16),
        x(Some(1_u32)),
        x(vec![1_u32]),
        x(vec![Some(1_u32)]),
        x([1_u32]),
        x(true),
        reduced!([presence] Option<u32> = Some(1)),
        reduced!([changed = 0] u32 = 1),
        reduced!([allow = ["a"]] &'static str = "a"),
        reduced!([allow = ["a", "b"]] &'static str = "a"),
        reduced!([bucket = [8]] u32 = 1),
        reduced!([bucket = [8, 64]] u32 = 1),
    ];
    let digests = tables.map(schema_digest);
    for (position, digest) in digests.iter().enumerate() {
        assert!(!digests[..position].contains(digest), "table {position}");
    }
}

#[test]
fn the_schema_digest_ignores_the_rest() {
    #[derive(Telemetry)]
    struct Renamed {
        unmarked: u8,
        /// Described.
        #[telemetry(summary = "size")]
        x: Box<u32>,
    }
    let pairs = [
        (
            x(1_u32),
            root(&Renamed {
                unmarked: 0,
                x: Box::new(2),
            }),
        ),
        (x(1_u64), x(1_usize)),
        (x(1_i64), x(1_isize)),
        (
            reduced!([allow = ["a", "b"]] &'static str = "a"),
            reduced!([allow = ["b", "a"]] String = "CANARY".into()),
        ),
    ];
    for (one, other) in pairs {
        assert_eq!(schema_digest(one), schema_digest(other));
    }
}

#[derive(Telemetry)]
struct Fragile {
    #[telemetry]
    before: f32,
    #[telemetry(with = |&panics| if panics { panic!("CANARY") } else { 1_u8 })]
    panics: bool,
}

#[test]
fn a_panic_fails_that_capture_only() {
    let fragile = |panics| {
        vec![Fragile {
            before: 0.5,
            panics,
        }]
    };
    let failed = x(fragile(true));
    failed.failed();
    assert!(!failed.meta_json.contains("CANARY"));
    let next = x(fragile(false));
    next.is(json!({"x": 1, "x[].before": [0.5], "x[].panics": [1]}));
    assert_eq!(schema_digest(failed), schema_digest(next));
}

#[test]
fn the_hosts_panic_hook_still_runs() {
    struct Signal;
    static SEEN: AtomicBool = AtomicBool::new(false);
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| match info.payload().is::<Signal>() {
        true => SEEN.store(true, Ordering::Relaxed),
        false => earlier(info),
    }));
    reduced!([with = |_| -> u8 { panic::panic_any(Signal) }] u8 = 0).failed();
    assert!(SEEN.load(Ordering::Relaxed));
}

#[test]
fn the_hosts_code_may_capture_too() {
    reduced!([with = |number| x(number).config_json.len()] u8 = 1).is_x(7);
}
