//! `telemetry requests check`: does a folder keep the contract?

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use schemars::JsonSchema;

use crate::jobs::read::filter::RunFilter;
use crate::jobs::read::rows::folder::{self, Breach, RowOrBreach, Totals};
use crate::jobs::read::runs;
use crate::output::{self, Format, paint};

/// List each breach of the request-trace contract; exit 1 if there is one
#[derive(clap::Args)]
#[command(after_help = "\
A *.jsonl file needs its <stem>.meta.json, and a *.sqlite file its tables `requests` and `meta`.
A file that is not closed passes with a note, even if its last line is cut short. Nothing in the
folder is changed: a database with a WAL or a journal is recovered in a copy, for which TMPDIR
needs room.

BlameGraph's checker differs at the edges. For example, it refuses a cut line, a BOM and `2.0`
for an integer, and it passes an empty meta.

Examples:
  telemetry requests check \"$TELEMETRY_DIR\"
  telemetry requests check rows/ --format json")]
pub(super) struct Args {
    /// A folder of *.jsonl or *.sqlite files; or a job's folder, for all its runs
    dir: PathBuf,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

/// What `telemetry requests check --format json` prints.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it is printed piece by piece, and never held")]
pub(super) struct RequestsCheck {
    /// Every breach, by file and row.
    breaches: Vec<Breach>,
    #[serde(flatten)]
    totals: Totals,
}

/// The result of a check, small enough to keep and to show after a job.
pub(crate) struct CheckResult {
    /// The first ten breaches.
    pub(crate) breaches: Vec<Breach>,
    pub(crate) totals: Totals,
}

/// A line for each breach that was kept, and then the totals.
impl fmt::Display for CheckResult {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for breach in &self.breaches {
            writeln!(out, "{breach}")?;
        }
        self.totals.fmt(out)
    }
}

/// Fails only if the folder cannot be listed. A folder without rows has `totals.files == 0`, and a breach.
pub(crate) fn check_folder(dir: &Path, mut runs: RunFilter) -> Result<CheckResult> {
    let mut breaches = Vec::new();
    let totals = folder::walk(dir, &mut runs, |found| match found {
        RowOrBreach::Breach(breach) if breaches.len() < 10 => breaches.push(breach),
        _ => {}
    })?;
    Ok(CheckResult { breaches, totals })
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let mut printer = Printer::new(args.format);
    let mut printed = Ok(());
    let dir = if runs::is_job(&args.dir) {
        runs::rows(&args.dir)
    } else {
        args.dir.clone()
    };
    let totals = folder::walk(&dir, &mut RunFilter::default(), |found| {
        if let (RowOrBreach::Breach(breach), Ok(())) = (found, &printed) {
            printed = printer.breach(&breach);
        }
    })?;
    printed.and_then(|()| printer.finish(&totals))?;
    Ok(output::exit_code(totals.breach_count > 0))
}

/// Prints breaches as they are found, since there may be millions.
struct Printer {
    format: Format,
    pending: String,
    separator: &'static str,
}

impl Printer {
    fn new(format: Format) -> Self {
        let start = match format {
            Format::Text => "",
            Format::Json => "{\n  \"breaches\": [",
        };
        Self {
            format,
            pending: start.to_owned(),
            separator: "",
        }
    }

    fn breach(&mut self, breach: &Breach) -> Result<()> {
        self.pending += &match self.format {
            Format::Text => format!("{breach}\n"),
            Format::Json => format!("{}\n    {}", self.separator, serde_json::to_string(breach)?),
        };
        self.separator = ",";
        if self.pending.len() > 32 << 10 {
            output::print(&self.pending)?;
            self.pending.clear();
        }
        Ok(())
    }

    fn finish(self, totals: &Totals) -> Result<()> {
        let end = match (self.format, totals.breach_count) {
            (Format::Text, 0) => format!("{totals}: {}", paint(output::GOOD, "passed")),
            (Format::Text, _) => format!("{totals}: {}", paint(output::BAD, "failed")),
            (Format::Json, _) => serde_json::to_string_pretty(totals)?.replacen('{', "\n  ],", 1),
        };
        output::print(&format!("{}{end}\n", self.pending))
    }
}
