//! A manifest as a file.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::{error, fmt};

use serde_json::Value;

use crate::manifest::{Manifest, VERSION, text};

/// No longer manifest is read.
const MAX_MANIFEST_BYTES: u64 = 16 << 20;

/// Room for a hundred levels of arrays.
const MAX_KIND_BYTES: usize = 256;

/// Why a manifest cannot be read.
#[derive(Debug)]
pub struct ReadError(String);

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&text::line(&self.0))
    }
}

impl error::Error for ReadError {}

impl Manifest {
    /// Reads a manifest file. The error names it.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let fail = |cause: &dyn fmt::Display| ReadError(format!("{}: {cause}", path.display()));
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_MANIFEST_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| fail(&error))?;
        if bytes.len() as u64 > MAX_MANIFEST_BYTES {
            return Err(fail(&"larger than 16 MiB, the limit for a manifest"));
        }
        let text = str::from_utf8(&bytes).map_err(|_| fail(&"not UTF-8 text; save it as UTF-8"))?;
        Self::parse(text).map_err(|error| fail(&error))
    }

    /// Reads a manifest's text.
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        let text = text.trim_start_matches('\u{feff}');
        let fail = |cause: String| Err(ReadError(cause));
        match serde_json::from_str::<Value>(text) {
            Err(error) if error.is_eof() => return fail(format!("empty or cut short: {error}")),
            Err(error) if error.to_string().starts_with("recursion limit") => {
                return fail(format!("nested too deep to be a manifest: {error}"));
            }
            Err(error) => return fail(format!("not JSON: {error}")),
            Ok(value) => match value.get("manifest_version").and_then(Value::as_u64) {
                Some(VERSION) => {}
                Some(newer) if newer > VERSION => {
                    return fail(format!(
                        "`manifest_version` is {newer}, newer than the {VERSION} that this \
                         program reads; update the program"
                    ));
                }
                _ => return fail("not a telemetry manifest: no valid `manifest_version`".into()),
            },
        }
        let manifest: Self = serde_json::from_str(text)
            .map_err(|error| ReadError(format!("not a valid manifest: {error}")))?;
        let mut fields = manifest.tables().into_iter().flat_map(|(_, fields)| fields);
        if let Some(field) = fields.find(|field| field.kind.len() > MAX_KIND_BYTES) {
            return fail(format!("the kind of `{}` is nested too deep", field.key));
        }
        match manifest.repeated_name() {
            Some(name) => fail(format!("not a valid manifest: {name} is listed twice")),
            None => Ok(manifest),
        }
    }

    /// One property a line, in a fixed order, so that a git diff reads well.
    pub fn to_file(&self) -> String {
        // Only a map with keys that are not text could fail, and there is none.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// A second entry of one name could hide behind the first in a review.
    fn repeated_name(&self) -> Option<String> {
        let tables = self.tables();
        let keys = (tables.iter())
            .flat_map(|(table, fields)| fields.iter().map(move |field| (&**table, &field.key)));
        let events = self.events.iter().map(|event| ("event", &event.name));
        let summaries = self
            .summaries
            .iter()
            .map(|summary| ("summary", &summary.name));
        let mut seen = BTreeSet::new();
        let repeated = events
            .chain(summaries)
            .chain(keys)
            .find(|name| !seen.insert(*name));
        repeated.map(|(place, name)| format!("{place} `{name}`"))
    }
}
