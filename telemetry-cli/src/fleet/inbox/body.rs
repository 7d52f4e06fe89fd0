//! Splits a request's body into reports, and decides what becomes of each.

use serde::Deserialize;
use serde::de::IgnoredAny;
use telemetry_format::check::{Checker, Fault, Reason};

use super::folder::Shelf;

/// A body's reports, each with the number of its line if there are several.
pub(crate) fn split(body: &[u8]) -> Vec<(Option<usize>, &[u8])> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    // One report may be spread over many lines.
    if !body.trim_ascii().contains(&b'\n') || serde_json::from_slice::<IgnoredAny>(body).is_ok() {
        return vec![(None, body)];
    }
    let lines = (1..).map(Some).zip(body.split(|byte| *byte == b'\n'));
    lines
        .filter(|(_, line)| !line.trim_ascii().is_empty())
        .collect()
}

/// A report that is kept, as one line without its line break.
pub(crate) enum Kept {
    Checked(String),
    /// Its manifest is unknown. Only the digest is safe to show.
    Waiting {
        line: String,
        digest: String,
    },
}

impl Kept {
    pub(crate) fn shelf(&self) -> Shelf {
        match self {
            Self::Checked(_) => Shelf::Checked,
            Self::Waiting { .. } => Shelf::Waiting,
        }
    }

    pub(crate) fn line(&self) -> &str {
        let (Self::Checked(line) | Self::Waiting { line, .. }) = self;
        line
    }
}

/// All that is read of a report while its manifest is unknown.
#[derive(Deserialize)]
pub(super) struct UncheckedReport {
    #[serde(alias = "survey_digest")]
    manifest_digest: String,
    pub(super) time: u32,
}

pub(crate) fn check(checker: &Checker, report: &[u8]) -> Result<Kept, Fault> {
    match checker.check(report) {
        Ok(checked) => Ok(Kept::Checked(checked.json().to_owned())),
        Err(fault) if fault.reason == Reason::UnknownManifest => waiting(report).ok_or(fault),
        Err(fault) => Err(fault),
    }
}

/// `None` if no manifest could ever make the report valid.
fn waiting(report: &[u8]) -> Option<Kept> {
    let json = str::from_utf8(report).ok()?.trim_start_matches('\u{feff}');
    let digest = serde_json::from_str::<UncheckedReport>(json)
        .ok()?
        .manifest_digest;
    let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    (digest.len() == 64 && digest.bytes().all(is_hex)).then(|| Kept::Waiting {
        // In JSON, a line break can stand only between values.
        line: json.trim_ascii().replace(['\n', '\r'], " "),
        digest,
    })
}
