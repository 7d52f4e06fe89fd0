//! The samples of each format in `frozen/`, which today's code must reproduce byte for byte.
//!
//! `TELEMETRY_REFREEZE=1 cargo test -p telemetry-tests --test review frozen` rewrites them. Once
//! a version of a format is released, its samples never change: a new version gets a new folder.

use std::path::Path;
use std::{env, fs};

use telemetry_format::manifest::Manifest;
use telemetry_tests::frozen;
use telemetry_tests::oracle::Schema;

use crate::project::{MANIFEST, Project};

#[track_caller]
fn assert_frozen(format: &str, actual: &str) {
    let path = Path::new("frozen/v1").join(format).with_extension("json");
    let actual = format!("{}\n", actual.trim_end());
    if env::var_os("TELEMETRY_REFREEZE").is_some_and(|value| value == "1") {
        fs::write(&path, &actual).unwrap();
    }
    let sample = fs::read_to_string(&path).unwrap();
    assert_eq!(
        actual, sample,
        "{path:?}; if it is unreleased, set TELEMETRY_REFREEZE=1"
    );
    Schema::of(format).assert_valid(&sample.parse().unwrap());
}

#[test]
fn config() {
    assert_frozen(
        "config",
        telemetry_core::capture(&frozen::config()).config_json(),
    );
}

#[test]
fn meta() {
    assert_frozen(
        "meta",
        telemetry_core::capture(&frozen::config()).meta_json(),
    );
}

#[test]
fn the_keys_of_a_config_of_its_events_and_of_the_machine_are_those_of_the_first_manifest() {
    let first = Manifest::parse(&fs::read_to_string("frozen/v1/manifest.json").unwrap()).unwrap();
    let today = Manifest::parse(&Project::generated("frozen").read(MANIFEST)).unwrap();
    assert_eq!(today.tables(), first.tables());
}
