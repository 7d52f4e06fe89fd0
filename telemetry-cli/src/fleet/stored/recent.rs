//! Remembers the captures of recent lines. An install sends the same one again and again, and the
//! check passes a repeat by comparing its bytes.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem::Finder;
use telemetry_format::check::{Capture, Checked, Checker, Fault};

/// Of the lines whose captures one thread keeps. That is room for some thousands of installs.
const MAX_BYTES: usize = 6 << 20;

pub(super) struct RecentCaptures<'a> {
    checker: &'a Checker,
    by_hint: HashMap<u64, Arc<Capture>>,
    bytes: usize,
    digest_key: Finder<'static>,
    system_key: Finder<'static>,
}

impl<'a> RecentCaptures<'a> {
    pub(super) fn new(checker: &'a Checker) -> Self {
        Self {
            checker,
            by_hint: HashMap::default(),
            bytes: 0,
            digest_key: Finder::new(r#""config_digest":"#),
            system_key: Finder::new(r#""system":"#),
        }
    }

    /// Gives the same result as [`Checker::check`].
    pub(super) fn check<'b>(&mut self, line: &'b [u8]) -> Result<Checked<'b>, Fault> {
        let Some(hint) = self.hint(line) else {
            return self.checker.check(line);
        };
        let earlier = self.by_hint.get(&hint);
        let checked = self.checker.check_after(line, earlier)?;
        if let Checked::Report(report) = &checked
            && let Some(capture) = &report.parts.capture
            && earlier.is_none_or(|earlier| !Arc::ptr_eq(earlier, capture))
        {
            self.bytes += line.len();
            if self.bytes > MAX_BYTES {
                self.by_hint.clear();
                self.bytes = line.len();
            }
            self.by_hint.insert(hint, Arc::clone(capture));
        }
        Ok(checked)
    }

    /// A hash of the line's meta and system. A wrong hint only costs time.
    fn hint(&self, line: &[u8]) -> Option<u64> {
        let rest_of_object = |key: &Finder, from: usize| {
            let start = from + key.find(&line[from..])?;
            Some(start..start + memchr::memchr(b'}', &line[start..])?)
        };
        let meta = rest_of_object(&self.digest_key, 0)?;
        let system = rest_of_object(&self.system_key, meta.end)?;
        Some(self.by_hint.hasher().hash_one([&line[meta], &line[system]]))
    }
}
