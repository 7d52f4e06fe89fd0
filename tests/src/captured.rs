//! Captures a value, and compares the result with what a test expects.

use serde_json::{Value, json};
use telemetry_core::{Telemetry, capture};

use crate::oracle::{canonical, sha256};

/// A capture whose config and meta are canonical and agree with each other.
#[derive(Debug, PartialEq)]
pub struct Captured {
    pub config_json: String,
    pub meta_json: String,
    pub config: Value,
    pub meta: Value,
}

/// Captures a root.
#[track_caller]
pub fn root<T: Telemetry>(value: &T) -> Captured {
    let capture = capture(value);
    Captured::checked(capture.config_json(), capture.meta_json())
}

/// Captures a value as the marked field `x` of a struct.
#[track_caller]
pub fn x<T: Telemetry>(x: T) -> Captured {
    #[derive(Telemetry)]
    struct Holder<T> {
        #[telemetry]
        x: T,
    }
    root(&Holder { x })
}

/// Captures a value as the field `x` of a struct: `reduced!([count] Vec<u8> = vec![1])`.
#[macro_export]
macro_rules! reduced {
    ([$($option:tt)*] $ty:ty = $value:expr) => {{
        #[derive(::telemetry_core::Telemetry)]
        struct Holder {
            #[telemetry($($option)*)]
            x: $ty,
        }
        $crate::captured::root(&Holder { x: $value })
    }};
}

impl Captured {
    #[track_caller]
    fn checked(config_json: &str, meta_json: &str) -> Self {
        let config: Value = config_json.parse().unwrap();
        let meta: Value = meta_json.parse().unwrap();
        assert_eq!(config_json, canonical(&config), "the config is canonical");
        assert_eq!(meta_json, canonical(&meta), "the meta is canonical");
        assert_eq!(meta["config_digest"], sha256(config_json));
        let captured = config.as_object().unwrap().len();
        let excluded = meta["excluded_keys"].as_array().unwrap().len();
        assert_eq!(meta["captured_field_count"], captured);
        assert_eq!(meta["excluded_field_count"], excluded);
        assert_eq!(meta["unsafe_excluded"], excluded > 0);
        Self {
            config_json: config_json.to_owned(),
            meta_json: meta_json.to_owned(),
            config,
            meta,
        }
    }

    /// Asserts the whole config, and that nothing was excluded.
    #[track_caller]
    pub fn is(&self, config: Value) {
        self.excludes(&[], config);
    }

    /// Asserts that the config is the one key `x`.
    #[track_caller]
    pub fn is_x(&self, value: impl Into<Value>) {
        self.is(json!({ "x": value.into() }));
    }

    /// Asserts the excluded keys, and the whole config that is left.
    #[track_caller]
    pub fn excludes(&self, keys: &[&str], config: Value) {
        assert_eq!(self.config_json, canonical(&config));
        assert_eq!(self.meta["excluded_keys"], json!(keys));
        assert_eq!(self.meta["capture_succeeded"], true);
    }

    /// Asserts that the one key `x` was excluded.
    #[track_caller]
    pub fn excludes_x(&self) {
        self.excludes(&["x"], json!({}));
    }

    /// Asserts that the capture failed and holds nothing.
    #[track_caller]
    pub fn failed(&self) {
        assert_eq!(self.config_json, "{}");
        assert_eq!(self.meta["capture_succeeded"], false);
    }
}
