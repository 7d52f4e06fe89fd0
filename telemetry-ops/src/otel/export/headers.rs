//! Reads the operator's headers, which go straight to the exporter and into no message.
//!
//! The exporter reads the same variables, but it ignores a wrong entry, and lets an empty variable
//! for one signal hide the general variable.

use std::collections::HashMap;
use std::env;

use http::{HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;

use crate::otel::SetupError;

/// From the first of these variables that is set. The exporter decodes the values.
pub(super) fn read(variables: [&'static str; 2]) -> Result<HashMap<String, String>, SetupError> {
    let set = variables.into_iter().find_map(|variable| {
        let list = env::var_os(variable)?.to_string_lossy().into_owned();
        (!list.trim().is_empty()).then_some((variable, list))
    });
    let Some((variable, list)) = set else {
        return Ok(HashMap::new());
    };
    let entries = (1..).zip(list.split(','));
    entries.filter(|(_, entry)| !entry.trim().is_empty())
        .map(|(number, entry)| {
            header(entry).ok_or_else(|| {
                let problem = format!(
                    "entry {number} is not a header as `name=value`; write a comma in a value as `%2C`"
                );
                SetupError::new("exporter", problem).set_by(variable)
            })
        })
        .collect()
}

fn header(entry: &str) -> Option<(String, String)> {
    let (name, value) = entry.split_once('=')?;
    let (name, value) = (HeaderName::try_from(name.trim()).ok()?, value.trim());
    let decoded = HeaderValue::try_from(Vec::from_iter(percent_decode_str(value))).ok()?;
    (!decoded.is_empty()).then(|| (name.to_string(), value.to_owned()))
}
