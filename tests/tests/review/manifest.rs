//! What `manifest.json` holds, and that it covers every capture.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use telemetry_tests::captured::root;
use telemetry_tests::everything::Everything;
use telemetry_tests::oracle::{Schema, canonical, sha256};

use crate::project::{MANIFEST, Project};

fn rows(manifest: &Value) -> &[Value] {
    manifest["config"].as_array().unwrap()
}

fn key(row: &Value) -> &str {
    row["key"].as_str().unwrap()
}

#[test]
fn it_names_the_app_and_describes_each_field() {
    let manifest = Project::generated("first").manifest();
    let keys: BTreeSet<_> = manifest
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    let expected = "manifest_version digest app args_class schema_digest endpoint notes report \
                    consent heartbeat_s slowest_heartbeat_s roles entries summaries config events system";
    assert_eq!(keys, expected.split(' ').collect());
    assert_eq!(manifest["manifest_version"], 3);
    assert_eq!(manifest["app"], "acme-engine");
    assert_eq!(manifest["args_class"], "Config");
    assert_eq!(manifest["endpoint"], Value::Null);
    assert_eq!(
        manifest["summaries"],
        json!([{"name": "gpus", "key": "tensor_parallel"}])
    );
    assert_eq!(
        rows(&manifest)[0],
        json!({
            "key": "backend",
            "kind": "enum",
            "nullable": false,
            "reducer": "allow",
            "allowed": ["flashinfer", "triton"],
            "notes": {"description": "The attention kernel."},
        })
    );
    let keys: Vec<_> = rows(&manifest).iter().map(key).collect();
    assert_eq!(
        keys,
        ["backend", "eager", "kv_cache.block_size", "tensor_parallel"]
    );
}

#[test]
fn each_type_has_its_kind() {
    let manifest = Project::generated("kinds").manifest();
    let columns = ["key", "kind", "nullable", "reducer", "allowed"];
    let actual = rows(&manifest)
        .iter()
        .map(|row| json!(columns.map(|name| &row[name])).to_string());
    let expected = [
        r#"["array","[u16; 3]",false,null,null]"#,
        r#"["byte","u8",false,null,null]"#,
        r#"["coarse","enum",false,"bucket",["<8","8..64",">=64"]]"#,
        r#"["coarse_count","enum",false,"count+bucket",["<1",">=1"]]"#,
        r#"["computed","bool",false,"with",null]"#,
        r#"["counted","count",true,"count",null]"#,
        r#"["double","f64",true,null,null]"#,
        r#"["flag","bool",false,null,null]"#,
        r#"["holes","[bool?]",true,null,null]"#,
        r#"["list","[f32]",false,null,null]"#,
        r#"["map","[u32]",false,"values",null]"#,
        r#"["method","enum",false,null,["Awq","Plain"]]"#,
        r#"["method.Awq","u8",false,null,null]"#,
        r#"["moved","bool",false,"changed",null]"#,
        r#"["newtype","u64",true,null,null]"#,
        r#"["non_zero","u32",false,null,null]"#,
        r#"["offset","i64",false,null,null]"#,
        r#"["pair","[f64; 2]",false,null,null]"#,
        r#"["present","bool",false,"presence",null]"#,
        r#"["rows","count",false,null,null]"#,
        r#"["rows[].rank","[u16]",false,null,null]"#,
        r#"["section","bool",false,null,null]"#,
        r#"["section.rank","u16",false,null,null]"#,
        r#"["set","[bool]",false,null,null]"#,
        r#"["signed","i16",false,null,null]"#,
        r#"["single","f32",false,null,null]"#,
        r#"["size","u64",false,null,null]"#,
        r#"["text","enum",true,"allow",["a","b","other"]]"#,
        r#"["texts","[enum]",false,"allow",["a"]]"#,
        r#"["trimmed","enum",false,"with+allow",["a"]]"#,
        r#"["wait","duration",false,null,null]"#,
    ];
    assert_eq!(actual.collect::<Vec<_>>().join("\n"), expected.join("\n"));
}

#[test]
fn it_matches_its_schema() {
    let schema = Schema::of("manifest");
    for host in ["first", "kinds", "everything", "awkward_docs"] {
        schema.assert_valid(&Project::generated(host).manifest());
    }
    assert!(!schema.accepts(&json!({"manifest_version": 1})));
}

#[test]
fn order_unmarked_fields_type_names_and_the_apps_version_change_no_byte() {
    assert_eq!(
        Project::generated("refactored").files(),
        Project::generated("first").files()
    );
}

#[test]
fn a_struct_from_a_macro_equals_one_by_hand() {
    assert_eq!(
        Project::generated("by_macro").files(),
        Project::generated("by_hand").files()
    );
}

#[test]
fn the_digests_follow_the_fields_and_ignore_descriptions() {
    let [first, reworded, widened] =
        ["first", "reworded", "widened"].map(|host| Project::generated(host).manifest());
    assert_ne!(first, reworded);
    for digest in ["digest", "schema_digest"] {
        assert_eq!(first[digest], reworded[digest]);
        assert_ne!(first[digest], widened[digest]);
    }
}

#[test]
fn a_new_description_changes_one_line() {
    let [first, reworded] =
        ["first", "reworded"].map(|host| Project::generated(host).read(MANIFEST));
    let changed = first
        .lines()
        .zip(reworded.lines())
        .filter(|(old, new)| old != new);
    assert_eq!(changed.count(), 1);
    assert!(first.lines().count() > 15 && first.ends_with("}\n"));
}

#[test]
fn the_schema_digest_can_be_recomputed_and_is_that_of_a_capture() {
    let manifest = Project::generated("everything").manifest();
    let digested = |row: &Value| {
        let mut row = row.clone();
        row.as_object_mut().unwrap().remove("notes");
        if let Some(allowed) = row["allowed"].as_array_mut() {
            allowed.sort_by_key(|text| Vec::from_iter(text.as_str().unwrap().encode_utf16()));
        }
        row
    };
    let table = rows(&manifest).iter().map(digested).collect();
    assert_eq!(manifest["schema_digest"], sha256(&canonical(&table)));

    let meta = root(&Everything::from_seed(0)).meta;
    assert_eq!(meta["schema_digest"], manifest["schema_digest"]);
    assert_eq!(meta["args_class"], manifest["args_class"]);
    assert_eq!(meta["capturable_field_count"], rows(&manifest).len());
}

/// Whether a value is one that a row of this kind, with these allowed values, promises.
fn fits(value: &Value, kind: &str, nullable: bool, allowed: &Value) -> bool {
    let item = kind
        .strip_prefix('[')
        .and_then(|kind| kind.strip_suffix(']'));
    match (value, item) {
        (Value::Null, _) => nullable,
        (Value::Array(items), Some(kind)) => {
            let (kind, nullable) = (kind.trim_end_matches('?'), kind.ends_with('?'));
            items.iter().all(|item| fits(item, kind, nullable, allowed))
        }
        (Value::Bool(_), None) => kind == "bool",
        (Value::Number(_), None) => !["bool", "enum"].contains(&kind),
        (Value::String(_), None) if kind == "enum" => allowed.as_array().unwrap().contains(value),
        (Value::String(digits), None) => kind.ends_with("64") && digits.parse::<i128>().is_ok(),
        _ => false,
    }
}

#[test]
fn every_captured_key_and_value_is_listed_and_every_listed_key_is_captured() {
    let manifest = Project::generated("everything").manifest();
    let listed: BTreeMap<_, _> = rows(&manifest).iter().map(|row| (key(row), row)).collect();
    let mut unseen: BTreeSet<_> = listed.keys().copied().collect();
    for seed in 0..300 {
        let captured = root(&Everything::from_seed(seed));
        for (key, value) in captured.config.as_object().unwrap() {
            let row = listed
                .get(&**key)
                .unwrap_or_else(|| panic!("seed {seed}: {key}"));
            let (kind, nullable) = (row["kind"].as_str().unwrap(), row["nullable"] == true);
            assert!(
                fits(value, kind, nullable, &row["allowed"]),
                "seed {seed}: {value}, {row}"
            );
            unseen.remove(&**key);
        }
        for key in captured.meta["excluded_keys"].as_array().unwrap() {
            assert!(
                listed.contains_key(key.as_str().unwrap()),
                "seed {seed}: {key}"
            );
        }
    }
    assert!(unseen.is_empty(), "{unseen:?}");
}
