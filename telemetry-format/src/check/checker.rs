//! Finds a report's manifest, and has the report checked against it.

use std::borrow::Cow;
use std::sync::Arc;

use memchr::memmem::Finder;

use super::cursor::Span;
use super::fault::{Fault, Reason};
use super::parts::{Capture, Parts};
use super::rules::Rules;
use super::survey::{self, Answered};
use super::walk;
use crate::json::Json;
use crate::limits::MAX_REPORT_BYTES;
use crate::manifest::Manifest;
use crate::read::ReadError;

/// Checks reports against a set of manifests.
pub struct Checker {
    /// In the order in which they were added.
    pub manifests: Vec<Rules>,
    digest_key: Finder<'static>,
}

/// A report that holds nothing but what its manifest declares.
#[derive(Debug)]
pub struct Report<'a> {
    json: Cow<'a, str>,
    /// What the report holds.
    pub parts: Parts,
}

/// Whatever a host may send.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly all are the large one")]
pub enum Checked<'a> {
    /// A full report.
    Report(Report<'a>),
    /// An answer to the survey.
    Answer(Answered),
}

impl Checked<'_> {
    /// As canonical JSON, on one line.
    pub fn json(&self) -> &str {
        match self {
            Self::Report(report) => report.json(),
            Self::Answer(answer) => &answer.json,
        }
    }
}

impl Report<'_> {
    /// The report as canonical JSON, on one line.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The JSON of one of its values.
    #[inline]
    pub fn text(&self, span: &Span) -> &str {
        &self.json[span.clone()]
    }
}

impl Default for Checker {
    fn default() -> Self {
        Self {
            manifests: Vec::new(),
            digest_key: Finder::new(r#""manifest_digest":"#),
        }
    }
}

impl Checker {
    /// Lets the reports of this manifest pass too.
    pub fn add(&mut self, manifest: Manifest) -> Result<(), ReadError> {
        let rules = Rules::of(manifest)?;
        if self
            .manifests
            .iter()
            .all(|known| known.digest != rules.digest)
        {
            self.manifests.push(rules);
        }
        Ok(())
    }

    /// Checks the body of one request, or one line of a file.
    pub fn check<'a>(&self, bytes: &'a [u8]) -> Result<Checked<'a>, Fault> {
        self.check_after(bytes, None)
    }

    /// Like `check`, but faster if the report repeats `earlier`, which this checker has passed.
    pub fn check_after<'a>(
        &self,
        bytes: &'a [u8],
        earlier: Option<&Arc<Capture>>,
    ) -> Result<Checked<'a>, Fault> {
        if bytes.len() > MAX_REPORT_BYTES {
            return Err(Fault::too_large());
        }
        let text = str::from_utf8(bytes)
            .map_err(|_| Fault::new(Reason::Malformed, "not UTF-8 text; save it as UTF-8"))?;
        let text = text.trim_start_matches('\u{feff}').trim_ascii();
        self.check_canonical(text.into(), earlier)
            .or_else(|_| self.check_canonical(Json::parse(text)?.canonical().into(), None))
    }

    fn check_canonical<'a>(
        &self,
        json: Cow<'a, str>,
        earlier: Option<&Arc<Capture>>,
    ) -> Result<Checked<'a>, Fault> {
        // `1e20` grows when it is spelled out, and what is stored must be read again.
        if json.len() > MAX_REPORT_BYTES {
            return Err(Fault::too_large());
        }
        if json.starts_with(r#"{"answer":"#) {
            return survey::check(&json, &self.manifests).map(Checked::Answer);
        }
        let manifest = self.manifest_named_in(&json)?;
        let walk = |earlier| walk::report(&json, &self.manifests[manifest], manifest, earlier);
        // With the same config but, say, another system, only a whole walk can tell.
        let parts = walk(earlier).or_else(|fault| earlier.map_or(Err(fault), |_| walk(None)))?;
        Ok(Checked::Report(Report { json, parts }))
    }

    /// Looks ahead, since the config comes before the digest. The envelope confirms the find.
    fn manifest_named_in(&self, json: &str) -> Result<usize, Fault> {
        let mut fault = (Reason::Undeclared, "not a report: no `manifest_digest`");
        for at in self.digest_key.find_iter(json.as_bytes()) {
            let rest = &json[at + self.digest_key.needle().len()..];
            let named = |rules: &Rules| rest.starts_with(&rules.digest);
            if let Some(position) = self.manifests.iter().position(named) {
                return Ok(position);
            }
            fault = (
                Reason::UnknownManifest,
                "`manifest_digest` names no known manifest; add that version's with --manifest",
            );
        }
        Err(Fault::new(fault.0, fault.1))
    }
}
