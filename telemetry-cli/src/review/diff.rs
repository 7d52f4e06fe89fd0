//! `telemetry diff`: does this change collect more?

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use telemetry_format::diff::{Diff, Effect};
use telemetry_format::manifest::Manifest;
use telemetry_format::signals::Signals;
use telemetry_format::text;

use crate::declaration::read;
use crate::output::{self, paint};

/// Say whether a change to a manifest or a signals.json collects more; exit 1 if it does
#[derive(clap::Args)]
#[command(after_help = "\
A change narrows if its result follows from what was reported before, as a coarser bucket does.
A list's `count` narrows too, although it can tell a length past 256.

Examples:
  telemetry diff old.json telemetry/manifest.json
  git show origin/main:telemetry/manifest.json > old.json
  telemetry diff old.json telemetry/manifest.json --format markdown")]
pub(crate) struct Args {
    /// The file before the change
    old: PathBuf,
    /// The file after it
    new: PathBuf,
    /// Markdown is ready to post on a pull request
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Markdown,
    Json,
}

/// What `telemetry diff --format json` prints.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "_schemas", schemars(rename = "Diff"))]
pub(crate) struct DiffAnswer<'a> {
    /// Whether any change widens what is collected.
    widens: bool,
    /// The answer in one sentence.
    verdict: String,
    /// Those that widen come first.
    changes: Vec<Change<'a>>,
}

/// One change.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
struct Change<'a> {
    effect: Effect,
    /// The name of the rule that found it.
    rule: &'a str,
    /// `app`, `config`, `system`, `report`, `summary`, `event`, or `event` and the event's name.
    /// Spans and metrics have `span` and `metric` in place of `event`.
    place: &'a str,
    /// The key or property that changed.
    key: &'a str,
    /// What happened to it.
    detail: &'a str,
}

enum Declaration {
    Manifest(Box<Manifest>),
    Signals(Box<Signals>),
}

impl Declaration {
    fn parse(text: &str) -> Result<Self, telemetry_format::ReadError> {
        let value = serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}'));
        match value.is_ok_and(|value| value.get("signals_version").is_some()) {
            true => Ok(Self::Signals(Signals::parse(text)?.into())),
            false => Ok(Self::Manifest(Manifest::parse(text)?.into())),
        }
    }
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    // Each file is read once, since it may be a pipe.
    let diff = match read(&args.old, Declaration::parse)? {
        Declaration::Manifest(old) => Diff::between(&old, &read(&args.new, Manifest::parse)?),
        Declaration::Signals(old) => Diff::between_signals(&old, &read(&args.new, Signals::parse)?),
    };
    let widens = diff.count(Effect::Widens) > 0;
    match args.format {
        Format::Text => output::print(&diff.text(label))?,
        Format::Markdown => output::print(&markdown(&diff))?,
        Format::Json => {
            let changes = diff.changes.iter().map(|change| Change {
                effect: change.rule.effect,
                rule: change.rule.name,
                place: &change.place,
                key: &change.key,
                detail: &change.detail,
            });
            output::print_json(&DiffAnswer {
                widens,
                verdict: diff.verdict(),
                changes: changes.collect(),
            })?;
        }
    }
    Ok(output::exit_code(widens))
}

fn label(effect: Effect) -> String {
    match effect {
        Effect::Widens => paint(output::BAD, "widens"),
        Effect::Narrows => paint(output::GOOD, "narrows"),
        Effect::Neutral => effect.to_string(),
    }
}

fn markdown(diff: &Diff) -> String {
    let mut out = format!("### Telemetry review\n\n**{}**\n", diff.verdict());
    if !diff.changes.is_empty() {
        out += "\n| Effect | Where | Key | Change | Rule |\n|---|---|---|---|---|\n";
    }
    for change in &diff.changes {
        let effect = match change.rule.effect {
            Effect::Widens => format!("**{}**", Effect::Widens),
            other => other.to_string(),
        };
        out += &format!(
            "| {effect} | {} | {} | {} | `{}` |\n",
            text::markdown(&change.place),
            text::code(&change.key),
            text::markdown(&change.detail),
            change.rule.name,
        );
    }
    out
}
