//! A host that knows `telemetry-core` by another name.
//!
//! This is a program of its own, since only a crate's root can take the usual name away.

extern crate core as telemetry_core;
extern crate telemetry_core as usage;

#[derive(usage::Telemetry)]
#[telemetry(crate = usage)]
struct Config {
    #[telemetry(with = u8::clone, bucket = [8])]
    size: u8,
    #[telemetry]
    mode: Mode,
}

#[derive(usage::Telemetry)]
#[telemetry(crate = "crate::usage")]
enum Mode {
    Eager,
}

#[test]
fn the_crate_option_names_the_library() {
    let capture = usage::capture(&Config {
        size: 1,
        mode: Mode::Eager,
    });
    assert_eq!(capture.config_json(), r#"{"mode":"Eager","size":"<8"}"#);
}
