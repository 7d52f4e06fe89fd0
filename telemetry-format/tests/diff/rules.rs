//! Each rule finds its own pair of fixtures, and nothing else there.

use serde_json::{Value, json};
use telemetry_format::diff::{Effect, Rule};

use crate::fixtures::{EXAMPLE, fixture, fixtures, manifest_of};
use crate::{diff, rules};

#[test]
fn each_rule_has_a_pair_that_it_alone_explains() {
    for rule in Rule::ALL {
        let [old, new] = ["old", "new"].map(|side| fixture(rule.name, side));
        assert_eq!(rules(&old, &new), [rule.name]);
    }
    assert_eq!(
        fixtures().read_dir().unwrap().count(),
        Rule::ALL.len(),
        "a pair has no rule"
    );
}

#[test]
fn what_only_looks_narrower_widens() {
    let buckets = |labels: &[&str]| json!({"kind": "enum", "reducer": "bucket", "allowed": labels});
    let allow = |values: &[&str]| json!({"kind": "enum", "reducer": "allow", "allowed": values});
    let changed = json!({"kind": "bool", "reducer": "changed"});
    let count = json!({"kind": "count", "reducer": "count"});
    let cases = [
        (
            buckets(&["<8", "8..64", ">=64"]),
            buckets(&["<9", ">=9"]),
            "buckets_finer",
        ),
        (
            buckets(&["<8", "8..64", ">=64"]),
            buckets(&["<8", "secret", ">=8"]),
            "not_understood",
        ),
        (allow(&["a", "b"]), allow(&["c"]), "value_added"),
        (
            allow(&["a"]),
            json!({"kind": "enum", "reducer": "allow"}),
            "not_understood",
        ),
        (
            json!({"kind": "u64"}),
            json!({"kind": "i8"}),
            "kind_widened",
        ),
        (
            json!({"kind": "u64"}),
            json!({"kind": "[u16]"}),
            "kind_widened",
        ),
        (
            json!({"kind": "[u32; 2]"}),
            json!({"kind": "[u16]"}),
            "kind_widened",
        ),
        (
            json!({"kind": "[u32]"}),
            json!({"kind": "[u16?]"}),
            "kind_widened",
        ),
        (json!({}), json!({"kind": "text"}), "not_understood"),
        (json!({"kind": "bool"}), changed.clone(), "reducer_changed"),
        (
            json!({"kind": "enum", "allowed": ["a"]}),
            changed,
            "reducer_changed",
        ),
        (
            json!({"kind": "[bool; 2]"}),
            count.clone(),
            "reducer_changed",
        ),
        (
            json!({"kind": "[enum]", "reducer": "allow", "allowed": ["a"]}),
            count,
            "reducer_changed",
        ),
        (json!({}), json!({"reducer": "hash"}), "reducer_changed"),
        (
            json!({}),
            json!({"kind": "bool", "reducer": "with"}),
            "reducer_changed",
        ),
        (json!({"expires": "2.0.0"}), json!({}), "expiry_later"),
        (
            json!({"expires": "2.0.0"}),
            json!({"expires": "never"}),
            "not_understood",
        ),
    ];
    for (old, new, rule) in cases {
        let found = rules(&manifest_of(json!([old])), &manifest_of(json!([new])));
        assert_eq!(
            found.first().map(String::as_str),
            Some(rule),
            "{old} to {new}"
        );
    }
}

#[test]
fn every_part_of_a_manifest_is_compared() {
    let old: Value = EXAMPLE.parse().unwrap();
    let edits = [
        ("", "extra_endpoints"),
        ("", "digest"),
        ("", "schema_digest"),
        ("/events/0", "expires"),
        ("/events/0", "sampled"),
        ("/events/0/fields/0", "kind"),
        ("/summaries/0", "raw"),
        ("/summaries/0", "key"),
        ("/system/0", "key"),
    ];
    for (object, property) in edits {
        let mut new = old.clone();
        new["config"][0]["description"] = json!("A neutral change hides no other.");
        new.pointer_mut(object).unwrap()[property] = json!("changed");
        assert!(
            diff(&old, &new).count(Effect::Widens) > 0,
            "{object}/{property}"
        );
    }
}
