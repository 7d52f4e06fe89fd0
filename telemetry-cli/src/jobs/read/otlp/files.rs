//! Splits files into OTLP requests, which are on one line each or indented.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use telemetry_format::text;

use crate::lines::Lines;

const EXPECTED: &str = "expected OTLP JSON in UTF-8";
const FRAGMENTS_NAMED: usize = 10;
/// The most that the OTLP exporters put into one request.
const MAX_REQUEST_BYTES: usize = 64 << 20;

/// A reader, which remembers the lines that were cut short.
#[derive(Default)]
pub(crate) struct OtlpReader {
    fragments: usize,
    /// `file:line` of the first fragments.
    places: Vec<String>,
}

impl OtlpReader {
    pub(crate) fn warning(&self) -> Option<String> {
        let (count, places) = (self.fragments, self.places.join(", "));
        (count > 0).then(|| format!("{count} line(s) are cut short, and left out: {places}"))
    }

    /// Calls `take` with each request's text. `take` returns whether the request has the key `list`.
    /// A request of the wrong shape fails the call only at the end, so that it hides no others.
    pub(super) fn requests(
        &mut self,
        path: &Path,
        list: &str,
        mut take: impl FnMut(&str) -> Result<bool>,
    ) -> Result<()> {
        let mut first_error = None;
        let finish = |number: u64, request: &str| {
            let place = || text::line(&format!("{}:{number}", path.display()));
            if request.is_empty() {
                return Ok(());
            }
            match parse(request, list, &mut take).with_context(place) {
                Ok(Parsed::Whole) => {}
                Ok(Parsed::Fragment) => {
                    self.places
                        .extend((self.fragments < FRAGMENTS_NAMED).then(place));
                    self.fragments += 1;
                }
                Err(error) if request.starts_with('{') && request.contains("\"resource") => {
                    first_error.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
            Ok(())
        };
        let read = Self::split(path, finish);
        first_error.map_or(read, Err)
    }

    /// Calls `finish` with each request's first line number and text.
    fn split(path: &Path, mut finish: impl FnMut(u64, &str) -> Result<()>) -> Result<()> {
        let mut lines = Lines::open(path, MAX_REQUEST_BYTES)?;
        // An indented request, and the line at which it starts.
        let (mut open, mut start, mut number) = (String::new(), 0, 0);
        loop {
            let line = match lines.next() {
                Ok(Some(line)) => line,
                Ok(None) => return finish(start, &open),
                Err(error) if is_cut_gzip(&error) && !open.is_empty() => {
                    return finish(start, &open);
                }
                Err(error) if is_cut_gzip(&error) => return finish(number + 1, "{"),
                Err(error) => return Err(error),
            };
            number = line.number;
            let bytes = line.bytes.filter(|_| open.len() <= MAX_REQUEST_BYTES);
            let too_long = || format!("{}:{number}: a request is over 64 MiB", path.display());
            let line = String::from_utf8_lossy(bytes.with_context(too_long)?);
            if open.is_empty() || (line.starts_with('{') && names_a_list(&line[1..])) {
                finish(start, &std::mem::take(&mut open))?;
                if !line.ends_with(['{', '[']) {
                    finish(number, &line)?;
                    continue;
                }
                start = number;
            } else if names_a_list(&line) && open.ends_with('{') {
                finish(start, &open[..open.len() - 1])?;
                (open, start) = ("{".to_owned(), number - 1);
            }
            open += &line;
        }
    }
}

/// Whether the text begins with a key that only a request itself has.
fn names_a_list(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix("\"resource");
    rest.is_some_and(|rest| rest.starts_with(['S', 'M', 'L', '_']))
}

enum Parsed {
    Whole,
    /// The request was cut short, or a crash filled it with zeros.
    Fragment,
}

fn parse(text: &str, list: &str, mut take: impl FnMut(&str) -> Result<bool>) -> Result<Parsed> {
    ensure!(
        !text.starts_with('['),
        "this is a JSON array, and not one OTLP request after another; `jq -c '.[]'` converts it"
    );
    ensure!(
        text.starts_with(['{', '\0']) && !text.starts_with("{\0\""),
        EXPECTED
    );
    let has_list = take(text);
    let is_json = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    if has_list.is_err() && !is_json(text) {
        // Some writers put their next request right behind the fragment.
        let next = text.rfind(&format!("{{\"{list}\"")).map(|at| &text[at..]);
        next.filter(|next| is_json(next)).map(take).transpose()?;
        return Ok(Parsed::Fragment);
    }
    if !has_list.context(EXPECTED)? {
        let keys: BTreeMap<String, IgnoredAny> = serde_json::from_str(text)?;
        let is_otlp = keys.is_empty() || keys.keys().any(|key| key.starts_with("resource"));
        ensure!(is_otlp, "{EXPECTED}, but this one has no `{list}`");
    }
    Ok(Parsed::Whole)
}

fn is_cut_gzip(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof)
}
