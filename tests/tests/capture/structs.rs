//! Structs, optional structs, newtypes and roots.

use std::path::PathBuf;

use serde_json::json;
use telemetry_core::Telemetry;
use telemetry_tests::captured::{root, x};
use telemetry_tests::reduced;

#[derive(Telemetry)]
struct Cache {
    dir: PathBuf,
    unmarked: u32,
    #[telemetry]
    blocks: u32,
}

fn cache() -> Cache {
    Cache {
        dir: "/private".into(),
        unmarked: 1,
        blocks: 16,
    }
}

#[derive(Telemetry)]
struct Newtype<T>(T);

#[test]
fn only_marked_fields_are_reported() {
    root(&cache()).is(json!({"blocks": 16}));
}

#[test]
fn a_nested_struct_has_dotted_keys() {
    #[derive(Telemetry)]
    struct Engine {
        #[telemetry]
        cache: Cache,
        unmarked: Cache,
    }
    x(Engine {
        cache: cache(),
        unmarked: cache(),
    })
    .is(json!({"x.cache.blocks": 16}));
}

#[test]
fn an_optional_struct_says_whether_it_is_set() {
    x(Some(cache())).is(json!({"x": true, "x.blocks": 16}));
    x(None::<Cache>).is_x(false);
}

#[test]
fn options_and_pointers_around_a_struct_collapse() {
    x(Some(Box::new(Some(cache())))).is(json!({"x": true, "x.blocks": 16}));
    x(Some(None::<Cache>)).is_x(false);
}

#[test]
fn a_newtype_is_its_field() {
    x(Newtype(3_u8)).is_x(3);
    x(Newtype(Newtype(vec![1_u16, 2]))).is_x([1, 2]);
    x(Newtype(cache())).is(json!({"x.blocks": 16}));
}

#[test]
fn newtypes_resolve_before_options_and_sequences() {
    x(Some(Newtype(3_u8))).is_x(3);
    x(Some(Newtype(None::<u8>))).is(json!({"x": null}));
    x(Some(Newtype(cache()))).is(json!({"x": true, "x.blocks": 16}));
    x(Some(Newtype(None::<Cache>))).is_x(false);
    x(vec![Newtype(3_u16)]).is_x([3]);
    x(vec![Newtype(cache())]).is(json!({"x": 1, "x[].blocks": [16]}));
    reduced!([bucket = [8]] Newtype<u32> = Newtype(9)).is_x(">=8");
}

#[test]
fn a_newtype_may_reduce_its_field() {
    #[derive(Telemetry)]
    struct Backend(#[telemetry(allow = ["triton"])] String);
    x(Backend("Triton".into())).is_x("triton");
    x(vec![Backend("triton".into())]).is_x(["triton"]);
    x(Backend("in-house".into())).excludes_x();
}

#[test]
fn the_fields_of_a_tuple_struct_go_by_position() {
    #[derive(Telemetry)]
    struct Triple(String, #[telemetry] u8, #[telemetry(rename = "on")] bool);
    x(Triple("private".into(), 2, true)).is(json!({"x.1": 2, "x.on": true}));
}

#[test]
fn a_root_that_is_no_struct_has_the_key_value() {
    #[derive(Telemetry)]
    enum Mode {
        Batch(#[telemetry] u8),
    }
    root(&3_u8).is(json!({"value": 3}));
    root(&Newtype(3_u8)).is(json!({"value": 3}));
    root(&Mode::Batch(2)).is(json!({"value": "Batch", "value.Batch": 2}));
    root(&vec![cache()]).is(json!({"value": 1, "value[].blocks": [16]}));
    root(&Some(cache())).is(json!({"value": true, "value.blocks": 16}));
}

#[test]
fn a_root_behind_a_pointer_or_newtype_is_still_a_struct() {
    root(&Box::new(cache())).is(json!({"blocks": 16}));
    root(&Newtype(cache())).is(json!({"blocks": 16}));
}
