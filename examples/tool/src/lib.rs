//! A tool that counts words and lines: its options, and the declaration of what it reports.

use clap::{Args, ValueEnum};
use telemetry_core::{App, Telemetry};

/// The one declaration behind the reports, the manifest and the field docs.
///
/// A real tool adds `.endpoint(..)`. This one reports only to where
/// `EXAMPLE_TOOL_TELEMETRY_ENDPOINT` points.
pub const APP: App<Options, Event> = App::new("example-tool", env!("CARGO_PKG_VERSION"))
    .entries(&["lines", "words"])
    .opt_out_hint("--no-telemetry")
    .daily(&["telemetry", "upload"])
    .reviewed(&[include_str!("../telemetry/manifest.json")]);

/// The options that every command takes. Each is reported under its flag's name.
#[derive(Args, Telemetry)]
#[telemetry(names = "clap")]
pub struct Options {
    /// Count equal words or lines once in each file
    #[arg(long, global = true)]
    #[telemetry]
    pub distinct: bool,
    /// Count only the words or lines that hold this text
    #[arg(long, global = true, value_name = "TEXT")]
    #[telemetry(presence)]
    pub containing: Option<String>,
    /// Which counts to print
    #[arg(long, global = true, default_value = "each-file")]
    #[telemetry]
    pub print: Print,
    /// Report no usage
    #[arg(long, global = true)]
    pub no_telemetry: bool,
}

/// Which counts are printed.
#[derive(Clone, Copy, PartialEq, ValueEnum, Telemetry)]
#[telemetry(names = "clap")]
pub enum Print {
    /// One for each file, and their total
    EachFile,
    /// Only the total
    Total,
}

/// What the tool counts of its own work.
#[derive(Telemetry)]
#[telemetry(rename_all = "snake_case")]
pub enum Event {
    /// A file was read.
    #[telemetry(tally)]
    FileRead {
        /// Whether it is all ASCII.
        #[telemetry]
        ascii: bool,
        /// Its size.
        #[telemetry(histogram)]
        bytes: usize,
    },
}
