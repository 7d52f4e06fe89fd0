//! Reads stored reports: checks them on every core, and hands them over in the files' order.

mod files;
mod progress;
mod recent;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{slice, thread};

use anyhow::Result;
use telemetry_format::check::{Checked, Checker, Fault, Reason};
use telemetry_format::limits::MAX_REPORT_BYTES;
use telemetry_format::text;

use self::progress::Progress;
use self::recent::RecentCaptures;
use crate::fleet::day::Day;
use crate::fleet::inbox::waiting;
use crate::lines::Lines;

/// Small enough to stay in a core's cache from reading to counting.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_LINES: usize = 4096;
/// Reading and counting take turns, so more threads would only wait.
const MAX_THREADS: usize = 4;

/// The files that a command reads.
#[derive(clap::Args)]
pub(crate) struct Paths {
    /// Files of one report a line, which may be gzipped, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
}

/// A line that is no valid report. It shows as `file:line: fault`.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub(crate) struct BadLine {
    /// The file's path.
    file: String,
    /// From 1.
    line: u64,
    /// What is wrong. It quotes nothing from the line.
    fault: String,
    #[serde(skip)]
    pub(crate) cause: LineFault,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineFault {
    Invalid,
    UnknownManifest,
    /// The file is gone, or cannot be read from this line on.
    Unreadable,
}

impl BadLine {
    fn new(path: &Path, line: u64, cause: LineFault, fault: String) -> Self {
        let file = path.display().to_string();
        Self {
            file,
            line,
            fault,
            cause,
        }
    }

    fn of_fault(path: &Path, line: u64, fault: &Fault) -> Self {
        let (cause, hint) = match fault.reason {
            Reason::NotJson => (
                LineFault::Invalid,
                "; a file holds one whole report on each line",
            ),
            Reason::UnknownManifest => (LineFault::UnknownManifest, ""),
            _ => (LineFault::Invalid, ""),
        };
        Self::new(path, line, cause, format!("{fault}{hint}"))
    }

    fn of_error(path: &Path, line: u64, error: &anyhow::Error) -> Self {
        let cause = error.root_cause();
        let fault = format!("cannot read the file from here on: {cause}");
        Self::new(path, line, LineFault::Unreadable, fault)
    }
}

impl std::fmt::Display for BadLine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            file, line, fault, ..
        } = self;
        write!(formatter, "{}:{line}: {fault}", text::line(file))
    }
}

/// The lines of unknown manifests. They show as the first one and their number, or not at all.
#[derive(Default)]
pub(crate) struct UnknownManifests(Option<(BadLine, u64)>);

impl UnknownManifests {
    /// Gives back a line that is bad for another reason.
    pub(crate) fn hold_back(&mut self, line: BadLine) -> Option<BadLine> {
        if line.cause != LineFault::UnknownManifest {
            return Some(line);
        }
        self.0.get_or_insert((line, 0)).1 += 1;
        None
    }
}

impl std::fmt::Display for UnknownManifests {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut found = self.0.iter();
        found.try_for_each(|(first, lines)| writeln!(formatter, "{first} (such lines: {lines})"))
    }
}

impl Paths {
    /// The files that the paths stand for.
    pub(crate) fn files(&self) -> Result<Files> {
        files::list(&self.paths).map(Files)
    }

    /// How many reports wait for their manifest in the folders, by the day of the report.
    pub(crate) fn waiting(&self) -> Result<BTreeMap<Day, u64>> {
        waiting::count(&self.paths)
    }

    /// As [`Files::read`].
    pub(crate) fn read(
        &self,
        checker: &Checker,
        take: impl FnMut(Result<&Checked, BadLine>) + Send,
    ) -> Result<()> {
        self.files()?.read(checker, take)
    }
}

/// Files of reports, in the order in which they are read.
pub(crate) struct Files(pub(crate) Vec<PathBuf>);

impl Files {
    /// Calls `take` for each line that is not empty, and for each file that breaks off.
    pub(crate) fn read(
        &self,
        checker: &Checker,
        take: impl FnMut(Result<&Checked, BadLine>) + Send,
    ) -> Result<()> {
        self.read_with(Progress::new(self.0.len()), checker, take)
    }

    /// Like `read`, but shows no progress, which would tell a public log how many lines there are.
    pub(crate) fn read_in_silence(
        &self,
        checker: &Checker,
        take: impl FnMut(Result<&Checked, BadLine>) + Send,
    ) -> Result<()> {
        self.read_with(Progress::silent(), checker, take)
    }

    fn read_with(
        &self,
        progress: Progress,
        checker: &Checker,
        take: impl FnMut(Result<&Checked, BadLine>) + Send,
    ) -> Result<()> {
        let Self(files) = self;
        let source = Mutex::new(BatchReader {
            files: files.iter(),
            open: None,
            batches: 0,
        });
        let turns = Turns {
            state: Mutex::new((0, (take, progress))),
            changed: Condvar::new(),
        };
        let work = || -> Result<()> {
            let (mut batch, mut recent) = (Batch::default(), RecentCaptures::new(checker));
            loop {
                let filled = source
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .fill(&mut batch);
                let Some((turn, path, files_left)) = filled? else {
                    return Ok(());
                };
                let unread = batch.unread.take();
                let checked = batch.check(&mut recent);
                turns.take(turn, |(take, progress)| {
                    for ((line, _), result) in batch.lines.iter().zip(&checked) {
                        take(result.as_ref().map_err(|fault| {
                            progress.clear();
                            BadLine::of_fault(path, *line, fault)
                        }));
                    }
                    if let Some(rest) = unread {
                        progress.clear();
                        take(Err(rest));
                    }
                    progress.advance(checked.len(), files_left);
                });
            }
        };
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        thread::scope(|scope| {
            let others: Vec<_> = (1..threads.min(MAX_THREADS))
                .map(|_| scope.spawn(work))
                .collect();
            others.into_iter().fold(work(), |result, other| {
                result.and(
                    other
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                )
            })
        })
    }
}

/// Lines of one file.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    /// Each line's number and, unless the line is too long, its place in `bytes`.
    lines: Vec<(u64, Option<Range<usize>>)>,
    /// Where the file breaks off, after these lines.
    unread: Option<BadLine>,
}

impl Batch {
    fn check(&self, recent: &mut RecentCaptures) -> Vec<Result<Checked<'_>, Fault>> {
        let check = |(_, place): &(u64, Option<Range<usize>>)| {
            recent.check(&self.bytes[place.clone().ok_or_else(Fault::too_large)?])
        };
        self.lines.iter().map(check).collect()
    }
}

struct BatchReader<'a> {
    files: slice::Iter<'a, PathBuf>,
    /// The file that is being read, with the number of its last line so far.
    open: Option<(&'a Path, Lines, u64)>,
    batches: u64,
}

impl<'a> BatchReader<'a> {
    /// The batch's turn, its file, and how many files follow. After an error, nothing is left.
    fn fill(&mut self, batch: &mut Batch) -> Result<Option<(u64, &'a Path, usize)>> {
        let path = self.read(batch).inspect_err(|_| self.files = [].iter())?;
        self.batches += 1;
        Ok(path.map(|path| (self.batches - 1, path, self.files.len())))
    }

    fn read(&mut self, batch: &mut Batch) -> Result<Option<&'a Path>> {
        batch.bytes.clear();
        batch.lines.clear();
        let (path, mut lines, mut number) = match self.open.take() {
            Some(open) => open,
            None => {
                let Some(path) = self.files.next() else {
                    return Ok(None);
                };
                match Lines::open(path, MAX_REPORT_BYTES) {
                    Ok(lines) => (&**path, lines, 0),
                    // A day's file may be gzipped or deleted after it was listed.
                    Err(error) if !path.exists() => {
                        batch.unread = Some(BadLine::of_error(path, 1, &error));
                        return Ok(Some(path));
                    }
                    Err(error) => return Err(error),
                }
            }
        };
        while let Some(line) = lines.next().unwrap_or_else(|error| {
            batch.unread = Some(BadLine::of_error(path, number + 1, &error));
            None
        }) {
            number = line.number;
            let start = batch.bytes.len();
            batch.bytes.extend(line.bytes.unwrap_or_default());
            let place = line.bytes.map(|_| start..batch.bytes.len());
            batch.lines.push((line.number, place));
            if batch.bytes.len() >= BATCH_BYTES || batch.lines.len() >= BATCH_LINES {
                self.open = Some((path, lines, number));
                break;
            }
        }
        Ok(Some(path))
    }
}

/// A value that threads use one after the other, by the numbers of their turns.
struct Turns<T> {
    state: Mutex<(u64, T)>,
    changed: Condvar,
}

impl<T> Turns<T> {
    fn take(&self, turn: u64, action: impl FnOnce(&mut T)) {
        // Waking a thread takes longer than most waits do.
        let until = Instant::now() + Duration::from_millis(1);
        while !self.state.try_lock().is_ok_and(|state| state.0 == turn) && Instant::now() < until {
            thread::yield_now();
        }
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state = self
            .changed
            .wait_while(state, |(now, _)| *now != turn)
            .unwrap_or_else(PoisonError::into_inner);
        // The lock holds the next thread back; passing the turn first keeps a panic from hanging it.
        state.0 += 1;
        self.changed.notify_all();
        action(&mut state.1);
    }
}
