//! `telemetry validate`: do these stored reports hold only what their manifests declare?

use std::process::ExitCode;

use anyhow::Result;
use schemars::JsonSchema;

use crate::fleet::manifests::Manifests;
use crate::fleet::stored::{BadLine, Paths, UnknownManifests};
use crate::output::{self, Format, paint};

/// Check stored reports as the receiver does; exit 1 if a line is bad
#[derive(clap::Args)]
#[command(after_help = "\
A folder stands for its .jsonl, .ndjson and .gz files at any depth. A file that breaks off
counts as one bad line, and the other files are still read. Bad lines are printed as they are
found, so after exit code 2 the output may be incomplete.

Examples:
  telemetry validate --manifest telemetry/manifest.json reports
  telemetry validate --manifest manifests 2026-03-01.jsonl.gz --format json")]
pub(crate) struct Args {
    #[command(flatten)]
    manifests: Manifests,
    #[command(flatten)]
    paths: Paths,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

/// What `telemetry validate --format json` prints.
#[derive(JsonSchema)]
#[allow(dead_code, reason = "it is printed piece by piece, and never held")]
#[schemars(rename = "Validate")]
pub(crate) struct Validation {
    /// Lines that are valid reports, repeats included.
    valid: u64,
    /// The others, in the order of the files.
    bad_lines: Vec<BadLine>,
}

/// The count follows the list, since it is known only at the end.
const JSON_START: &str = "{\n  \"bad_lines\": [";

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let (mut valid, mut bad, mut printed) = (0_u64, 0_u64, Ok(()));
    let mut unknown = UnknownManifests::default();
    args.paths.read(&args.manifests.checker()?, |line| {
        let Err(line) = line else {
            valid += 1;
            return;
        };
        // A program that reads the JSON is promised every line.
        let line = match args.format {
            Format::Text => unknown.hold_back(line),
            Format::Json => Some(line),
        };
        if let Some(line) = line.filter(|_| printed.is_ok()) {
            printed = print_bad_line(&line, bad == 0, args.format);
        }
        bad += 1;
    })?;
    printed?;
    output::print(&match args.format {
        Format::Text => {
            let style = if bad > 0 { output::BAD } else { output::GOOD };
            format!(
                "{unknown}{}\n",
                paint(style, &format!("{valid} valid, {bad} bad"))
            )
        }
        Format::Json => {
            let before = if bad > 0 { "\n  " } else { JSON_START };
            format!("{before}],\n  \"valid\": {valid}\n}}\n")
        }
    })?;
    Ok(output::exit_code(bad > 0))
}

fn print_bad_line(line: &BadLine, is_first: bool, format: Format) -> Result<()> {
    output::print(&match format {
        Format::Text => format!("{line}\n"),
        Format::Json => {
            let before = if is_first { JSON_START } else { "," };
            let item = output::json(line)?.trim_end().replace('\n', "\n    ");
            format!("{before}\n    {item}")
        }
    })
}
