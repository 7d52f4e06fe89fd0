//! The folder of reports: one file of whole lines for each day, and one writer.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::disk;
use crate::fleet::day::Day;

/// This subfolder is hidden, so that no reader of reports opens the unchecked ones.
pub(super) const WAITING: &str = ".waiting";
/// The new content of the file that a step replaces. The step is done once this is renamed.
const DRAFT: &str = ".draft";
/// The lengths that files had before a step.
const UNDO: &str = ".undo";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shelf {
    Checked,
    /// For reports whose manifest is unknown.
    Waiting,
}

impl Shelf {
    fn subfolder(self) -> &'static Path {
        Path::new(match self {
            Self::Checked => "",
            Self::Waiting => WAITING,
        })
    }

    /// The path of a day's file within the folder.
    pub(super) fn file(self, day: Day) -> PathBuf {
        self.subfolder().join(format!("{day}.jsonl"))
    }

    /// The days that have a file, in order.
    pub(crate) fn days(self, folder: &Path) -> io::Result<Vec<Day>> {
        let entries = match fs::read_dir(folder.join(self.subfolder())) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut days = Vec::new();
        for entry in entries {
            let name = entry?.file_name();
            let day = name.to_str().and_then(|name| name.strip_suffix(".jsonl"));
            days.extend(
                day.and_then(|name| Day::parse(name).filter(|day| day.to_string() == name)),
            );
        }
        days.sort();
        Ok(days)
    }
}

/// Whole lines, by the file that they are for.
#[derive(Default)]
pub(crate) struct Additions(BTreeMap<(Shelf, Day), String>);

impl Additions {
    pub(crate) fn push(&mut self, shelf: Shelf, day: Day, line: &str) {
        self.0.entry((shelf, day)).or_default().extend([line, "\n"]);
    }

    pub(crate) fn size(&self, shelf: Shelf, day: Day) -> u64 {
        self.0.get(&(shelf, day)).map_or(0, String::len) as u64
    }
}

type Lengths = BTreeMap<PathBuf, u64>;

pub(crate) struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Takes the folder for this process, and mends what a crash left.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let cannot = || format!("cannot keep reports in {}", path.display());
        disk::create(path).with_context(cannot)?;
        let lock = disk::lock(path).with_context(cannot)?.with_context(|| {
            format!(
                "another receiver or pull is writing to {}; let it end, or give each its own --out",
                path.display()
            )
        })?;
        let folder = Self {
            path: path.to_owned(),
            _lock: lock,
        };
        folder.undo_unfinished_step().with_context(cannot)?;
        for shelf in [Shelf::Checked, Shelf::Waiting] {
            for day in shelf.days(path).with_context(cannot)? {
                let file = path.join(shelf.file(day));
                disk::mend(&file).with_context(|| format!("cannot mend {}", file.display()))?;
            }
        }
        Ok(folder)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The bytes in a day's file.
    pub(crate) fn size(&self, shelf: Shelf, day: Day) -> u64 {
        fs::metadata(self.path.join(shelf.file(day))).map_or(0, |file| file.len())
    }

    /// Returns once all the lines are on disk. After an error, none are.
    pub(crate) fn append(&self, additions: &Additions) -> io::Result<()> {
        let lengths = self.prepare(additions)?;
        self.write(additions).inspect_err(|_| {
            // If this fails too, the next append mends the files.
            let _ = self.cut(&lengths);
        })
    }

    /// Appends the lines and replaces a file of the folder, as one step: after an error or a kill,
    /// both have happened or neither. Empty content removes the file.
    pub(crate) fn append_and_replace(
        &self,
        additions: &Additions,
        file: &Path,
        content: &str,
    ) -> io::Result<()> {
        let (lengths, file) = (self.prepare(additions)?, self.path.join(file));
        let step = || {
            disk::write(&self.path, DRAFT, content.as_bytes())?;
            disk::write(&self.path, UNDO, &serde_json::to_vec(&lengths)?)?;
            self.write(additions)?;
            fs::rename(self.path.join(DRAFT), &file)?;
            disk::sync_parent(&self.path.join(DRAFT))?;
            match content {
                "" => disk::remove(&file),
                _ => disk::sync_parent(&file),
            }
        };
        step().and(self.undo_unfinished_step())
    }

    /// Makes the files ready for more lines, and measures them.
    fn prepare(&self, additions: &Additions) -> io::Result<Lengths> {
        self.undo_unfinished_step()?;
        let mut lengths = Lengths::new();
        for &(shelf, day) in additions.0.keys() {
            if shelf == Shelf::Waiting {
                disk::create(&self.path.join(WAITING))?;
            }
            let path = self.path.join(shelf.file(day));
            let file = disk::open(&path)?;
            disk::mend(&path)?;
            let length = file.metadata()?.len();
            if length == 0 {
                disk::sync_parent(&path)?;
            }
            lengths.insert(shelf.file(day), length);
        }
        Ok(lengths)
    }

    /// A file is opened anew each time, so that one that was moved or deleted is not written to.
    fn write(&self, additions: &Additions) -> io::Result<()> {
        additions.0.iter().try_for_each(|((shelf, day), lines)| {
            let mut file = disk::open(&self.path.join(shelf.file(*day)))?;
            file.write_all(lines.as_bytes())?;
            file.sync_data()
        })
    }

    fn cut(&self, lengths: &Lengths) -> io::Result<()> {
        let mut files = lengths.iter();
        files.try_for_each(|(file, length)| disk::cut(&self.path.join(file), *length))
    }

    fn undo_unfinished_step(&self) -> io::Result<()> {
        let (draft, undo) = (self.path.join(DRAFT), self.path.join(UNDO));
        if draft.try_exists()? && undo.try_exists()? {
            // If the lengths are only half written, nothing was appended yet.
            self.cut(&serde_json::from_slice(&fs::read(&undo)?).unwrap_or_default())?;
        }
        disk::remove(&undo)?;
        disk::remove(&draft)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_day_has_its_file() {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::open(root.path()).unwrap();
        let midnight = 1_709_251_200;
        for (time, line) in [(midnight - 1, "1"), (midnight, "2"), (midnight + 1, "3")] {
            let mut additions = Additions::default();
            additions.push(Shelf::Checked, Day::of(time), line);
            folder.append(&additions).unwrap();
        }
        let read = |name| fs::read_to_string(root.path().join(name)).unwrap();
        assert_eq!(read("2024-02-29.jsonl"), "1\n");
        assert_eq!(read("2024-03-01.jsonl"), "2\n3\n");
    }
}
