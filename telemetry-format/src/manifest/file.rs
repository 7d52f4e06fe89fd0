//! A manifest as a file. From version 2 on, what is descriptive is written under `notes`.

use super::types::{Consent, Field, LATEST_VERSION, Manifest};
use crate::json::Json;
use crate::read::{self, ReadError};
use crate::record::read::FromJson;
use crate::record::write::{ToJson, View};

/// Room for a hundred levels of arrays.
const MAX_KIND_BYTES: usize = 256;

impl Manifest {
    /// Reads a manifest's text, of any version.
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        let (json, version) =
            read::versioned(text, "manifest_version", LATEST_VERSION, "manifest")?;
        let mut manifest = Self::default();
        (manifest.read(json, version))
            .map_err(|error| ReadError(format!("not a valid manifest: {error}")))?;
        let events = manifest.events.iter().map(|event| ("event", &event.name));
        let summaries = manifest
            .summaries
            .iter()
            .map(|summary| ("summary", &summary.name));
        let questions = manifest.questions().iter();
        let questions = questions.map(|question| ("question", &question.key));
        read::distinct(events.chain(summaries).chain(questions).collect())?;
        let mut tables = manifest.tables();
        tables.push(("report".to_owned(), &manifest.report));
        check_tables(&tables)?;
        Ok(manifest)
    }

    /// One property a line, in a fixed order, so that a git diff reads well.
    pub fn to_file(&self) -> String {
        let json = self.to_json(View {
            version: self.manifest_version,
            is_for_digest: false,
        });
        // Only a map with keys that are not text could fail, and there is none.
        serde_json::to_string_pretty(&json).unwrap_or_default() + "\n"
    }
}

impl FromJson for Consent {
    fn read(&mut self, json: Json<'static>, _: u64) -> Result<(), String> {
        let mut all = [Self::OptOut, Self::Survey, Self::OptIn].into_iter();
        let found = all.find(|consent| json.as_str() == Some(consent.name()));
        *self = found.ok_or("expected `opt_out`, `survey` or `opt_in`")?;
        Ok(())
    }
}

/// Refuses a key that is listed twice, and a kind that would take long to read.
pub(crate) fn check_tables(tables: &[(String, &[Field])]) -> Result<(), ReadError> {
    let mut keys = Vec::new();
    for (table, fields) in tables {
        for Field { key, kind, .. } in *fields {
            if kind.len() > MAX_KIND_BYTES {
                return Err(ReadError(format!("the kind of `{key}` is nested too deep")));
            }
            keys.push((&**table, key));
        }
    }
    read::distinct(keys)
}
