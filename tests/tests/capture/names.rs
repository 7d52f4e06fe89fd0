//! Keys and variant names are those that the host's users type.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use telemetry_core::Telemetry;
use telemetry_tests::captured::{root, x};
use telemetry_tests::hosts::faulty::Parent;

#[test]
fn raw_names_and_digits() {
    #[derive(Deserialize, Telemetry)]
    #[serde(rename_all = "camelCase")]
    #[telemetry(all)]
    struct Config {
        r#type: Kind,
        crc32c_hash: bool,
    }
    #[derive(Deserialize, Telemetry)]
    #[serde(rename_all = "snake_case")]
    enum Kind {
        Int4Awq,
    }
    root(&Config {
        r#type: Kind::Int4Awq,
        crc32c_hash: true,
    })
    .is(json!({"type": "int4_awq", "crc32cHash": true}));
}

/// Compares awkward names with serde's under each case, given as serde's option and as ours.
macro_rules! every_name_equals_serdes {
    ($($test:ident: $case:literal,)*) => {$(
        #[test]
        #[allow(non_snake_case, non_camel_case_types, clippy::upper_case_acronyms)]
        fn $test() {
            every_name_equals_serdes!(
                $case;
                a r#type crc32c_hash kv_cache_v2 fp_8 _leading trailing_ two__gaps mixedCase
                ALL_CAPS größe_äb x1_2y;
                A r#Match Int4Awq HTTPServer Fp8E4M3 Q4_K_M lower Trailing_ GrößeÄb X86_64
            );
        }
    )*};
    ($case:literal; $($field:ident)*; $($variant:ident)*) => {
        #[derive(Default, Serialize, Telemetry)]
        #[serde(rename_all = $case)]
        struct Theirs { $(#[telemetry] $field: u8,)* }
        #[derive(Default, Telemetry)]
        #[telemetry(rename_all = $case)]
        struct Ours { $(#[telemetry] $field: u8,)* }
        root(&Theirs::default()).is(json!(Theirs::default()));
        root(&Ours::default()).is(json!(Theirs::default()));

        #[derive(Serialize, Telemetry)]
        #[serde(rename_all = $case)]
        enum Variants { $($variant,)* }
        let variants = [$(Variants::$variant),*];
        x(&variants).is_x(json!(variants));
    };
}

every_name_equals_serdes! {
    lower_case: "lowercase",
    upper_case: "UPPERCASE",
    pascal_case: "PascalCase",
    camel_case: "camelCase",
    snake_case: "snake_case",
    screaming_snake_case: "SCREAMING_SNAKE_CASE",
    kebab_case: "kebab-case",
    screaming_kebab_case: "SCREAMING-KEBAB-CASE",
}

#[test]
fn serdes_deserialize_side_counts_and_its_other_options_do_not() {
    #[derive(Default, Deserialize, Telemetry)]
    #[serde(
        deny_unknown_fields,
        default = "Config::default",
        bound(deserialize = "")
    )]
    #[serde(
        rename_all(serialize = "UPPERCASE", deserialize = "kebab-case"),
        expecting = "a table"
    )]
    #[telemetry(all)]
    struct Config {
        #[serde(
            default = "u8::default",
            rename(serialize = "a", deserialize = "b"),
            alias = "c"
        )]
        both: u8,
        #[serde(rename(serialize = "written"))]
        one_side: u8,
        #[serde(rename = "as_is", deserialize_with = "u8::deserialize")]
        plain: u8,
    }
    root(&Config::default()).is(json!({"b": 0, "one-side": 0, "as_is": 0}));
}

#[test]
fn our_names_win_over_serdes() {
    #[derive(Default, Deserialize, Telemetry)]
    #[serde(rename_all = "kebab-case")]
    #[telemetry(all, rename_all = "camelCase")]
    struct Config {
        block_size: u8,
        #[serde(rename = "theirs")]
        #[telemetry(rename = "our_key")]
        renamed: Kind,
    }
    #[derive(Default, Deserialize, Telemetry)]
    enum Kind {
        #[default]
        #[telemetry(rename = "ours")]
        #[serde(rename = "theirs")]
        Only,
    }
    root(&Config::default()).is(json!({"blockSize": 0, "our_key": "ours"}));
}

#[test]
fn the_fields_of_variants_follow_rename_all_fields() {
    #[derive(Deserialize, Telemetry)]
    #[serde(rename_all = "lowercase", rename_all_fields = "camelCase")]
    #[telemetry(all)]
    enum Method {
        Awq {
            group_size: u8,
        },
        #[serde(rename = "gptq-v2", rename_all = "kebab-case")]
        Gptq {
            group_size: u8,
        },
    }
    x(Method::Awq { group_size: 1 }).is(json!({"x": "awq", "x.awq.groupSize": 1}));
    x(Method::Gptq { group_size: 1 }).is(json!({"x": "gptq-v2", "x.gptq-v2.group-size": 1}));
}

#[derive(Deserialize, Telemetry)]
struct Flat<T> {
    #[serde(flatten)]
    #[telemetry]
    inner: T,
}

#[derive(Deserialize, Telemetry)]
struct Limits {
    #[telemetry]
    limit: u8,
}

#[test]
fn a_flattened_struct_has_its_parents_prefix() {
    let flat = || Flat {
        inner: Limits { limit: 1 },
    };
    root(&flat()).is(json!({"limit": 1}));
    x(Flat { inner: flat() }).is(json!({"x.limit": 1}));
    x([flat()]).is(json!({"x": 1, "x[].limit": [1]}));
}

#[test]
fn a_flattened_optional_struct_has_no_key_of_its_own() {
    root(&Flat {
        inner: Some(Limits { limit: 1 }),
    })
    .is(json!({"limit": 1}));
    root(&Flat {
        inner: None::<Limits>,
    })
    .is(json!({}));
}

#[test]
fn a_flattened_enum_goes_by_its_tag_or_else_the_fields_name() {
    #[derive(Deserialize, Telemetry)]
    #[serde(tag = "method")]
    enum Tagged {
        Awq {
            #[telemetry]
            bits: u8,
        },
    }
    #[derive(Deserialize, Telemetry)]
    enum Bare {
        Awq {
            #[telemetry]
            bits: u8,
        },
    }
    root(&Flat {
        inner: Tagged::Awq { bits: 4 },
    })
    .is(json!({"method": "Awq", "method.Awq.bits": 4}));
    root(&Flat {
        inner: Bare::Awq { bits: 4 },
    })
    .is(json!({"inner": "Awq", "inner.Awq.bits": 4}));
    x(Tagged::Awq { bits: 4 }).is(json!({"x": "Awq", "x.Awq.bits": 4}));
}

#[test]
fn a_flattened_map_is_reduced_under_the_fields_name() {
    #[derive(Deserialize, Telemetry)]
    struct Config {
        #[serde(flatten)]
        #[telemetry(count)]
        rest: std::collections::HashMap<String, Value>,
    }
    root(&serde_json::from_str::<Config>(r#"{"CANARY": 1}"#).unwrap()).is(json!({"rest": 1}));
}

#[test]
fn a_key_that_a_parent_and_its_flattened_child_share_fails_the_capture() {
    root(&Parent::default()).failed();
}

#[test]
fn keys_collide_whatever_the_values() {
    #[derive(Telemetry)]
    struct Config {
        #[telemetry(rename = "cache.limit")]
        dotted: u8,
        #[telemetry]
        cache: Option<Limits>,
    }
    root(&Config {
        dotted: 1,
        cache: None,
    })
    .failed();
}

#[test]
fn keys_are_escaped_and_in_utf16_order() {
    #[derive(Default, Telemetry)]
    struct Config {
        #[telemetry(rename = "\u{ff21}")]
        wide: u8,
        #[telemetry(rename = "\u{1f600}")]
        astral: u8,
        #[telemetry(rename = "a\"\\\n\u{1}")]
        escaped: u8,
        #[telemetry(rename = "a#")]
        plain: u8,
    }
    let expected = "{\"a\\\"\\\\\\n\\u0001\":0,\"a#\":0,\"\u{1f600}\":0,\"\u{ff21}\":0}";
    assert_eq!(root(&Config::default()).config_json, expected);
}
