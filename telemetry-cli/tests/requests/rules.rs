//! Each rule of the contract has fixtures that break it and no other, in both formats.

use serde_json::{Value, json};

use crate::folder::{FORMATS, Folder, meta, row};

fn broken_rows() -> Vec<(&'static str, Value)> {
    let no_tokens = |changes: Value| {
        let mut row = json!({"tokens_out": 0, "ttft_s": null, "tpot_s": null});
        row.as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        row
    };
    vec![
        ("required", json!({"trace_id": "ABSENT"})),
        ("required", json!({"total_s": null})),
        ("required", no_tokens(json!({"ttft_s": "ABSENT"}))),
        ("type", json!({"tokens_out": "5"})),
        ("type", json!({"tokens_out": 5.5})),
        ("type", json!({"schema_version": true})),
        ("type", json!({"trace_id": 7})),
        ("type", json!({"total_s": "1.5"})),
        ("type", json!({"session_id": 1})),
        ("type", json!({"preempted": [1]})),
        ("schema_version", json!({"schema_version": 2})),
        ("trace_id", json!({"trace_id": ""})),
        ("terminal_state", json!({"terminal_state": "OK"})),
        ("arrival_ts", json!({"arrival_ts": 1_700_000_000_500_u64})),
        ("arrival_ts", json!({"arrival_ts": 946_684_799.9})),
        ("duration", no_tokens(json!({"total_s": -0.001}))),
        ("duration", json!({"decode_s": 86_400.5})),
        ("token_count", json!({"prompt_tokens": -1})),
        ("token_count", no_tokens(json!({"tokens_out": -1}))),
        ("ttft_set", no_tokens(json!({"tokens_out": 1}))),
        ("ttft_set", no_tokens(json!({"ttft_s": 0}))),
        (
            "ttft_within_total",
            no_tokens(json!({"tokens_out": 1, "ttft_s": 1.5001})),
        ),
        ("tpot", json!({"tpot_s": 0.2503})),
        ("tpot", json!({"tpot_s": 0.2497})),
        ("tpot", json!({"tpot_s": null})),
        ("tpot", json!({"tokens_out": 1, "tpot_s": 0})),
        (
            "spans_within_ttft",
            json!({"queue_wait_s": 0.3, "prefill_s": 0.2001}),
        ),
        ("kv_free_frac", json!({"kv_free_frac": 1.01})),
        ("kv_free_frac", json!({"kv_free_frac": -0.01})),
        ("cache_hit_tokens", json!({"cache_hit_tokens": 11})),
        ("cache_hit_tokens", json!({"cache_hit_tokens": -1})),
    ]
}

fn broken_metas() -> Vec<(&'static str, Option<Value>)> {
    let meta = |changes| Some(meta(1, changes));
    vec![
        ("meta", None),
        ("meta", meta(json!({"rows_dropped": "ABSENT"}))),
        ("meta", meta(json!({"rows_dropped": -1}))),
        ("meta", meta(json!({"rows_written": "1"}))),
        ("meta", meta(json!({"schema_version": 2}))),
        ("meta", meta(json!({"closed": 2}))),
        ("meta", meta(json!({"closed": true}))),
        ("row_count", meta(json!({"rows_written": 0}))),
        ("row_count", meta(json!({"rows_written": 2}))),
    ]
}

#[test]
fn each_rule_of_a_row_can_fail() {
    for format in FORMATS {
        for (rule, changes) in broken_rows() {
            let folder = Folder::of(format, &[row(changes.clone())]);
            assert_eq!(
                folder.breaches(),
                [format!("{rule}@1")],
                "{format:?} {changes}"
            );
        }
    }
}

#[test]
fn each_rule_of_a_meta_can_fail() {
    for format in FORMATS {
        for (rule, meta) in broken_metas() {
            let folder = Folder::new();
            folder.add(format, "a", &[row(json!({}))], meta.clone());
            assert_eq!(folder.breaches(), [rule], "{format:?} {meta:?}");
        }
    }
}

#[test]
fn a_file_that_is_none_fails() {
    for name in ["a.jsonl", "a.sqlite"] {
        let folder = Folder::new();
        folder.write("a.meta.json", meta(1, json!({})).to_string());
        assert_eq!(folder.breaches(), ["no_files"]);
        folder.write(name, b"\xff\xfe neither JSON nor a database\n");
        assert!(matches!(&folder.breaches()[..], [one] if one.starts_with("unreadable")));
    }
}

#[test]
fn no_rule_lacks_a_fixture_or_a_line_in_the_docs() {
    let schemas = telemetry_cli::schemas();
    let (_, schema) = schemas
        .iter()
        .find(|(name, _)| *name == "requests-check")
        .unwrap();
    let mut tested = vec!["no_files", "unreadable"];
    tested.extend(broken_rows().iter().map(|(rule, _)| rule));
    tested.extend(broken_metas().iter().map(|(rule, _)| rule));
    for rule in schema.as_value()["$defs"]["Rule"]["enum"]
        .as_array()
        .unwrap()
    {
        let rule = rule.as_str().unwrap();
        assert!(tested.contains(&rule), "{rule}");
        let docs = include_str!("../../../docs/operators/requests.md");
        assert!(docs.contains(&format!("| `{rule}` |")), "{rule}");
    }
}

#[test]
fn rows_at_the_edge_of_a_rule_pass() {
    let states = "ok rejected_429 rejected_400 expired preempted error cancelled aborted";
    let mut rows = vec![
        json!({"tokens_out": 5.0, "schema_version": 1.0}),
        json!({"tpot_s": 0.2502}),
        json!({"tpot_s": 0.2498}),
        json!({"arrival_ts": 946_684_800, "total_s": 5, "ttft_s": 1, "tpot_s": 1}),
        json!({"tokens_out": 0, "prompt_tokens": 0, "total_s": 0, "ttft_s": null, "tpot_s": null}),
        json!({"tokens_out": 1, "total_s": 86_400, "ttft_s": 86_400, "tpot_s": null}),
        json!({"total_s": 0.3, "ttft_s": 0.3, "tpot_s": 0, "queue_wait_s": 0.1, "prefill_s": 0.2}),
        json!({"queue_wait_s": 9, "prefill_s": null, "replica_age_s": 1e7}),
        json!({"kv_free_frac": 1, "cache_hit_tokens": 10, "session_id": null}),
        json!({"anything": {"else": [true]}}),
    ];
    rows.extend(
        states
            .split(' ')
            .map(|state| json!({"terminal_state": state})),
    );
    let rows: Vec<Value> = rows.into_iter().map(row).collect();
    for format in FORMATS {
        assert_eq!(Folder::of(format, &rows).passed()["rows"], rows.len());
    }
}
