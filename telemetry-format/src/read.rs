//! What reading a manifest and reading a `signals.json` have in common.

use std::{error, fmt};

use crate::json::Json;
use crate::{sort, text};

/// Why a file cannot be read.
#[derive(Debug)]
pub struct ReadError(pub(crate) String);

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&text::line(&self.0))
    }
}

impl error::Error for ReadError {}

/// A file's JSON, and the version that it states under `key`. `what` is the file that it should be.
pub(crate) fn versioned(
    text: &str,
    key: &str,
    latest: u64,
    what: &str,
) -> Result<(Json<'static>, u64), ReadError> {
    let json = Json::parse(text.trim_start_matches('\u{feff}'));
    let json = json.map_err(|error| ReadError(error.to_string()))?;
    match json.get(key).and_then(Json::as_u64) {
        Some(newer) if newer > latest => Err(ReadError(format!(
            "`{key}` is {newer}, newer than the {latest} that this program reads; update the program"
        ))),
        Some(version @ 1..) => Ok((json, version)),
        _ => Err(ReadError(format!(
            "not a telemetry {what}: no valid `{key}`"
        ))),
    }
}

/// Refuses a second entry of one name in one place, which could hide behind the first in a review.
pub(crate) fn distinct(mut names: Vec<(&str, &String)>) -> Result<(), ReadError> {
    match sort::repeated(&mut names) {
        Some((place, name)) => Err(ReadError(format!(
            "not valid: {place} `{name}` is listed twice"
        ))),
        None => Ok(()),
    }
}
