//! The two digests of a manifest.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use super::types::Manifest;
use crate::json::{self, Json};
use crate::kind::Kind;
use crate::record::write::{ToJson, View};
use crate::sort;

impl Manifest {
    /// What `digest` is, unless the file was edited. Rewording a description leaves it alone, so
    /// that a receiver needs a new manifest only when reports can differ.
    pub fn compute_digest(&self) -> String {
        let covered = self.to_json(View {
            version: self.manifest_version,
            is_for_digest: true,
        });
        json::digest(&covered.canonical())
    }
}

/// What `schema_digest` covers of a key.
#[allow(missing_docs, reason = "each is the property of a `Field`")]
pub struct SchemaRow<'a> {
    pub key: &'a str,
    pub kind: &'a Kind,
    pub nullable: bool,
    pub reducer: Option<&'a str>,
    pub allowed: Option<&'a [String]>,
}

/// The digest of a config's keys, which come in key order. A process's first capture waits for it,
/// so it holds one row at a time.
pub fn schema_digest<'a>(rows: impl Iterator<Item = SchemaRow<'a>>) -> String {
    let mut digest = Sha256::new_with_prefix("[");
    let mut text = String::new();
    for row in rows {
        text.push_str(r#"{"allowed":"#);
        let allowed = row.allowed.map(|values| {
            let mut values: Vec<&str> = values.iter().map(String::as_str).collect();
            sort::by(&mut values, |one, other| json::order(one, other));
            Json::array(values)
        });
        Json::from(allowed).write(&mut text);
        text.push_str(r#","key":"#);
        json::push_text(&mut text, row.key);
        // A kind has nothing to escape.
        let _ = write!(text, r#","kind":"{}","nullable":"#, row.kind);
        json::push_bool(&mut text, row.nullable);
        text.push_str(r#","reducer":"#);
        Json::from(row.reducer).write(&mut text);
        text.push('}');
        digest.update(&text);
        text.replace_range(.., ",");
    }
    json::hex(&digest.chain_update("]").finalize())
}
