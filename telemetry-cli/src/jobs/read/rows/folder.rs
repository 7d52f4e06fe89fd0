//! Walks a folder of row files, holding one row at a time.

use std::path::Path;
use std::time::UNIX_EPOCH;
use std::{fmt, fs};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Serialize;
use telemetry_format::text;
use telemetry_ops::requests::__contract::Column;

use super::jsonl::JsonLines;
use super::request::Request;
use super::row::{Entry, Meta, Reader, Row};
use super::rules::{self, Rule};
use super::sqlite::Sqlite;
use crate::jobs::read::filter::{RunFilter, UNNAMED_RUN};

/// One way in which a folder breaks the contract.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Breach {
    /// The file's name; for `no_files`, the folder.
    file: String,
    /// From 1: the line of a JSON Lines file, or the position in a table. Null for a whole file.
    row: Option<u64>,
    rule: Rule,
    message: String,
}

impl fmt::Display for Breach {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let row = self.row.map(|row| format!(":{row}")).unwrap_or_default();
        write!(out, "{}{row}: {}: {}", self.file, self.rule, self.message)
    }
}

/// What a folder holds in all.
#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Totals {
    /// Files of rows.
    pub(crate) files: u64,
    /// Rows in them, with those that break a rule.
    pub(crate) rows: u64,
    /// Rows that the engine could not write, by its own count.
    pub(crate) rows_dropped: u64,
    /// How many breaches there are.
    pub(crate) breach_count: u64,
    /// What is no breach but worth knowing, such as a file that was never closed.
    pub(crate) notes: Vec<String>,
}

/// The notes, and then the counts in one line.
impl fmt::Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let counted = |count, one, many| format!("{count} {}", if count == 1 { one } else { many });
        for note in &self.notes {
            writeln!(out, "note: {note}")?;
        }
        write!(
            out,
            "{} in {}, {} dropped by the engine, {}",
            counted(self.rows, "row", "rows"),
            counted(self.files, "file", "files"),
            self.rows_dropped,
            counted(self.breach_count, "breach", "breaches"),
        )
    }
}

pub(crate) enum RowOrBreach<'a> {
    /// A row that breaks no rule.
    Row(&'a Row, Origin<'a>),
    Breach(Breach),
}

/// The file that a row is in, and that file's run.
pub(crate) struct Origin<'a> {
    pub(crate) file: &'a str,
    pub(crate) run: &'a str,
}

pub(crate) fn open_folder(folder: &Path) -> Result<fs::ReadDir> {
    fs::read_dir(folder).with_context(|| format!("cannot read the folder {}", folder.display()))
}

/// Passes over the files of the runs that are not chosen. Fails only if the folder cannot be
/// listed, and then before any call of `each`.
pub(crate) fn walk(
    folder: &Path,
    runs: &mut RunFilter,
    mut each: impl FnMut(RowOrBreach),
) -> Result<Totals> {
    let entries = open_folder(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.sort();
    let mut walk = Walk {
        each: &mut each,
        runs,
        totals: Totals::default(),
        file: String::new(),
    };
    for path in &paths {
        walk.file(path);
    }
    if walk.totals.files == 0 {
        walk.file = text::line(&folder.to_string_lossy());
        let message = "there is no *.jsonl or *.sqlite file; was this the engine's TELEMETRY_DIR?";
        walk.breach(None, Rule::NoFiles, message.to_owned());
    }
    Ok(walk.totals)
}

/// The rows of the chosen run that break no rule.
pub(crate) fn read(
    folder: &Path,
    runs: &mut RunFilter,
    mut each: impl FnMut(Request, Origin),
) -> Result<Totals> {
    walk(folder, runs, |found| {
        if let RowOrBreach::Row(row, origin) = found {
            each(Request::of(row), origin);
        }
    })
}

struct Walk<'a> {
    each: &'a mut dyn FnMut(RowOrBreach),
    runs: &'a mut RunFilter,
    totals: Totals,
    /// The name of the file being read.
    file: String,
}

impl Walk<'_> {
    fn file(&mut self, path: &Path) {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "jsonl" && extension != "sqlite" {
            return;
        }
        self.totals.files += 1;
        self.file = text::line(&path.file_name().unwrap_or_default().to_string_lossy());
        // Opening a pipe would wait for ever.
        let read = if !path.is_file() {
            Err(anyhow::anyhow!("it is no regular file"))
        } else if extension == "jsonl" {
            self.read(&mut JsonLines(path))
        } else {
            Sqlite::open(path).and_then(|mut file| self.read(&mut file))
        };
        if let Err(error) = read {
            self.breach(None, Rule::Unreadable, text::line(&format!("{error:#}")));
        }
    }

    fn read(&mut self, file: &mut dyn Reader) -> Result<()> {
        // The meta comes first: once it says closed, no row can follow.
        let meta = file.meta();
        let run = meta.as_ref().map_or(UNNAMED_RUN, Meta::run);
        if !self.runs.admits(Some(run), None) {
            self.totals.files -= 1;
            return Ok(());
        }
        let meta = self.meta(meta);
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let (mut rows, mut of_other_runs) = (0, 0);
        file.entries(&mut |number, entry| {
            let broken = match entry {
                Entry::Unfinished(_) if meta.closed() == Some(false) => {
                    return self.note(format_args!(
                        "ends in a cut line, {number}, which is left out"
                    ));
                }
                Entry::Unfinished(cause) | Entry::Garbled(cause) => vec![(Rule::Unreadable, cause)],
                Entry::Row(row) => {
                    let broken = rules::of_row(row, now);
                    if broken.is_empty() {
                        let arrival = row[Column::ArrivalTs].number();
                        let arrival = arrival.map(|seconds| (seconds * 1e9) as u64);
                        if !self.runs.admits(Some(meta.run()), arrival) {
                            of_other_runs += 1;
                            return;
                        }
                        let (file, run) = (&self.file, meta.run());
                        (self.each)(RowOrBreach::Row(row, Origin { file, run }));
                    }
                    broken
                }
            };
            rows += 1;
            self.totals.rows += 1;
            for (rule, message) in broken {
                self.breach(Some(number), rule, message);
            }
        })?;
        if rows == 0 && of_other_runs > 0 {
            self.totals.files -= 1;
            return Ok(());
        }
        let dropped = meta.dropped().unwrap_or(0);
        self.totals.rows_dropped = self.totals.rows_dropped.saturating_add(dropped);
        let rows = rows + of_other_runs;
        match (meta.closed(), meta.written()) {
            (Some(true), Some(written)) if written != rows => {
                let message = format!("`rows_written` is {written}, but the file holds {rows}");
                self.breach(None, Rule::RowCount, message);
            }
            (Some(false), _) => self.note("is not closed: its engine is running, or was killed"),
            _ => {}
        }
        Ok(())
    }

    fn meta(&mut self, meta: Result<Meta, String>) -> Meta {
        let (meta, broken) = match meta {
            Ok(meta) => {
                let broken = rules::of_meta(&meta);
                (meta, broken)
            }
            Err(cause) => (Meta::default(), vec![(Rule::Meta, text::line(&cause))]),
        };
        for (rule, message) in broken {
            self.breach(None, rule, message);
        }
        meta
    }

    fn note(&mut self, note: impl fmt::Display) {
        self.totals.notes.push(format!("{} {note}", self.file));
    }

    fn breach(&mut self, row: Option<u64>, rule: Rule, message: String) {
        self.totals.breach_count += 1;
        (self.each)(RowOrBreach::Breach(Breach {
            file: self.file.clone(),
            row,
            rule,
            message,
        }));
    }
}
