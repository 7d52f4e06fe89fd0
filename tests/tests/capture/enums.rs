//! Variants and their payloads.

use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::captured::x;

#[derive(Telemetry)]
#[telemetry(rename_all = "lowercase")]
enum Method {
    Plain,
    Other(String),
    Named {
        path: String,
        #[telemetry]
        bits: u8,
    },
    Single(#[telemetry] f32),
    Several(#[telemetry] u8, String, #[telemetry] bool),
    Nested(#[telemetry] Group),
    #[telemetry(rename = "new-name")]
    Renamed(#[telemetry] u8),
    #[telemetry(skip)]
    Hidden(String),
}

#[derive(Telemetry)]
struct Group {
    #[telemetry]
    size: u32,
}

fn named(bits: u8) -> Method {
    Method::Named {
        path: "CANARY".into(),
        bits,
    }
}

#[test]
fn a_variant_is_its_name() {
    x(Method::Plain).is_x("plain");
    x(Some(Method::Plain)).is_x("plain");
    x(None::<Method>).is(json!({"x": null}));
}

#[test]
fn an_unmarked_payload_is_invisible() {
    x(Method::Other("CANARY".into())).is_x("other");
}

#[test]
fn a_marked_payload_is_under_its_variant() {
    x(named(4)).is(json!({"x": "named", "x.named.bits": 4}));
    x(Method::Single(0.5)).is(json!({"x": "single", "x.single": 0.5}));
    x(Method::Several(1, "CANARY".into(), true))
        .is(json!({"x": "several", "x.several.0": 1, "x.several.2": true}));
    x(Method::Nested(Group { size: 8 })).is(json!({"x": "nested", "x.nested.size": 8}));
    x(Method::Renamed(1)).is(json!({"x": "new-name", "x.new-name": 1}));
}

#[test]
fn an_excluded_payload_leaves_the_name() {
    x(Method::Single(f32::NAN)).excludes(&["x.single"], json!({"x": "single"}));
}

#[test]
fn a_skipped_variant_excludes_the_key() {
    x(Method::Hidden("CANARY".into())).excludes_x();
}

#[test]
fn variants_after_a_skipped_one_keep_their_names() {
    #[derive(Telemetry)]
    enum Level {
        #[telemetry(skip)]
        Internal = 7,
        Low = 3,
        High = 0,
    }
    x([Level::Low, Level::High]).is_x(["Low", "High"]);
}

#[test]
fn a_sequence_of_enums_is_names_and_payload_columns() {
    x(vec![named(4), Method::Plain, Method::Single(0.5), named(8)]).is(json!({
        "x": ["named", "plain", "single", "named"],
        "x[].named.bits": [4, null, null, 8],
        "x[].nested.size": [null, null, null, null],
        "x[].new-name": [null, null, null, null],
        "x[].several.0": [null, null, null, null],
        "x[].several.2": [null, null, null, null],
        "x[].single": [null, null, 0.5, null],
    }));
}

#[test]
fn a_skipped_variant_excludes_the_whole_array_of_names() {
    #[derive(Telemetry)]
    enum Step {
        Public,
        #[telemetry(skip)]
        Internal,
    }
    x(vec![Step::Public, Step::Internal]).excludes_x();
}
