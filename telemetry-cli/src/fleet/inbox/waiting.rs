//! The reports that wait for their manifest: counts them, takes them in, and deletes the old ones.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use telemetry_format::check::Checker;

use super::body::{self, Kept, UncheckedReport};
use super::folder::{Additions, Folder, Shelf, WAITING};
use crate::fleet::day::Day;
use crate::fleet::walk;

const MAX_DAYS: u32 = 100;
/// Anyone can make up digests, and must not fill the log with them.
const MAX_NAMED_DIGESTS: usize = 100;

/// How many reports wait in these folders, at any depth, by the day of each report's own `time`.
pub(crate) fn count(paths: &[PathBuf]) -> Result<BTreeMap<Day, u64>> {
    let mut days = BTreeMap::new();
    for path in paths.iter().filter(|path| path.is_dir()) {
        let cannot = || format!("cannot read the waiting reports in {}", path.display());
        for entry in walk::visible(path) {
            let folder = entry.with_context(cannot)?.into_path();
            if !folder.is_dir() {
                continue;
            }
            for day in Shelf::Waiting.days(&folder).with_context(cannot)? {
                for line in lines(&read(&folder, day).with_context(cannot)?) {
                    // The last line may be only half written.
                    if let Ok(UncheckedReport { time, .. }) = serde_json::from_slice(line) {
                        *days.entry(Day::of(time)).or_default() += 1;
                    }
                }
            }
        }
    }
    Ok(days)
}

/// A running receiver may have just taken the file's reports in.
fn read(folder: &Path, day: Day) -> std::io::Result<Vec<u8>> {
    match fs::read(folder.join(Shelf::Waiting.file(day))) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        read => read,
    }
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = bytes.split(|byte| *byte == b'\n');
    lines.filter(|line| !line.trim_ascii().is_empty())
}

/// What became of reports that had waited.
#[derive(Default)]
pub(crate) struct Settled {
    taken_in: u64,
    invalid: u64,
    expired: u64,
}

impl Settled {
    /// Checks again what arrived on that day. What passes goes into today's file, as the files of
    /// earlier days may have been compressed or loaded elsewhere.
    pub(crate) fn settle(
        &mut self,
        folder: &Folder,
        arrived: Day,
        checker: &Checker,
        today: Day,
    ) -> Result<()> {
        let path = folder.path().join(WAITING);
        let cannot = || format!("cannot take in the reports of {}", path.display());
        let (mut valid, mut rest) = (Additions::default(), String::new());
        let (mut taken_in, mut invalid, mut expired) = (0, 0, 0);
        for line in lines(&read(folder.path(), arrived).with_context(cannot)?) {
            match body::check(checker, line) {
                Ok(Kept::Checked(line)) => {
                    valid.push(Shelf::Checked, today, &line);
                    taken_in += 1;
                }
                Ok(Kept::Waiting { .. }) if arrived.0 + MAX_DAYS < today.0 => expired += 1,
                Ok(Kept::Waiting { line, .. }) => rest.extend([&line, "\n"]),
                Err(_) => invalid += 1,
            }
        }
        if taken_in + invalid + expired > 0 || rest.is_empty() {
            let file = Shelf::Waiting.file(arrived);
            (folder.append_and_replace(&valid, &file, &rest)).with_context(cannot)?;
        }
        self.taken_in += taken_in;
        self.invalid += invalid;
        self.expired += expired;
        Ok(())
    }

    /// A line for each thing that happened.
    pub(crate) fn news(&self) -> impl Iterator<Item = String> {
        let too_old = format!("deleted after {MAX_DAYS} days");
        let all = [
            (self.taken_in, "taken in".to_owned()),
            (self.invalid, "deleted as invalid".to_owned()),
            (self.expired, too_old),
        ];
        (all.into_iter().filter(|(count, _)| *count > 0))
            .map(|(count, fate)| format!("waiting reports {fate}: {count}"))
    }
}

/// The unknown digests that the operator has been told of.
#[derive(Default)]
pub(crate) struct NamedDigests(BTreeSet<String>);

impl NamedDigests {
    /// What to tell the operator, the first time.
    pub(crate) fn news(&mut self, digest: &str) -> Option<String> {
        let is_new = self.0.len() < MAX_NAMED_DIGESTS && self.0.insert(digest.to_owned());
        is_new.then(|| {
            format!(
                "no manifest has the digest {digest}; its reports wait for {MAX_DAYS} days, \
                 so add that release's manifest to --manifest"
            )
        })
    }
}
