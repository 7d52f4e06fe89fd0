//! Judges of the formats that share no code with the product.

use std::fs;
use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

/// The RFC 8785 form of a value.
pub fn canonical(value: &Value) -> String {
    serde_json_canonicalizer::to_string(value).unwrap()
}

/// SHA-256, in lower-case hex.
pub fn sha256(text: &str) -> String {
    let digest = Sha256::digest(text);
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// One of the JSON Schemas in `schemas/`.
pub struct Schema(jsonschema::Validator);

impl Schema {
    pub fn of(format: &str) -> Self {
        let name = format!("../schemas/{format}.schema.json");
        let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap();
        Self(jsonschema::validator_for(&text.parse().unwrap()).unwrap())
    }

    pub fn accepts(&self, value: &Value) -> bool {
        self.0.is_valid(value)
    }

    #[track_caller]
    pub fn assert_valid(&self, value: &Value) {
        if let Err(error) = self.0.validate(value) {
            panic!("{error}, in {value}");
        }
    }
}
