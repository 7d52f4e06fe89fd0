//! `telemetry show`: where could a fingerprint come from?

mod bits;
mod flags;
mod survey;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use telemetry_format::Kind;
use telemetry_format::manifest::{Consent, Field, Manifest};
use telemetry_format::text::line;

use self::flags::Flag;
use crate::output::{self, paint};

const METHOD: &str = "\
Method: a key's bits are log2 of the number of values that it can take, counting null, a value
that is left out, and every list of up to 256 items. An event is counted once. About 33 bits tell
all people apart, but real settings cluster and carry far less than this. It is an upper bound,
and no proof of anonymity: one rare value can be enough.
";

/// List a manifest's keys, the bits that each can carry, and what to look at twice
#[derive(clap::Args)]
#[command(after_help = "\
A flagged key is advice, so the exit code is still 0. The sum of bits leaves out event counts,
times, the role and entry, and whether a flattened optional struct is set.

Examples:
  telemetry show telemetry/manifest.json
  telemetry show telemetry/manifest.json --format json")]
pub(crate) struct Args {
    /// A host's manifest.json
    manifest: PathBuf,
    /// For a survey: the numbers of installs to give the error for [default: 1000 10000 100000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    installs: Vec<u64>,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: output::Format,
}

/// What `telemetry show --format json` prints.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "_schemas", schemars(rename = "Show"))]
pub(crate) struct ShowAnswer<'a> {
    /// The app's name.
    app: &'a str,
    /// The sum of the tables' bits.
    bits: f64,
    tables: Vec<Table<'a>>,
    /// The report's own keys, such as its ids and times. They are not in the sum.
    report: &'a [Field],
    /// The survey's questions, and how well they can be answered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "_schemas", schemars(default))]
    survey: Vec<survey::Asked<'a>>,
    /// What this program does not understand of the manifest as a whole.
    flags: Vec<Flag>,
}

/// The keys of one part of a report.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
struct Table<'a> {
    /// `config`, `system`, or `event` and the event's name.
    name: String,
    /// The sum of the keys' bits.
    bits: f64,
    keys: Vec<Key<'a>>,
}

/// A key as the manifest has it, and what it could give away.
#[derive(Serialize)]
#[cfg_attr(feature = "_schemas", derive(schemars::JsonSchema))]
struct Key<'a> {
    #[serde(flatten)]
    field: &'a Field,
    /// An upper bound on the bits that the key can carry.
    bits: f64,
    flags: Vec<Flag>,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let manifest = crate::declaration::read(&args.manifest, Manifest::parse)?;
    if !args.installs.is_empty() && manifest.survey.is_none() {
        output::warn(
            "--installs is for a survey, and this app has none; mark a field `#[telemetry(survey)]`, and call `App::remember`",
        );
    }
    let installs = match &args.installs[..] {
        [] => &[1000, 10_000, 100_000],
        installs => installs,
    };
    let tables: Vec<Table> = manifest.tables().into_iter().map(Table::of).collect();
    let answer = ShowAnswer {
        flags: Vec::from_iter(unknown_properties(&manifest)),
        app: &manifest.app,
        bits: sum(tables.iter().map(|table| table.bits)),
        tables,
        report: &manifest.report_keys(),
        survey: survey::of(&manifest, installs),
    };
    match args.format {
        output::Format::Text => output::print(&answer.text(&manifest))?,
        output::Format::Json => output::print_json(&answer)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn unknown_properties(manifest: &Manifest) -> Option<Flag> {
    let mut maps = Vec::from_iter(manifest.events.iter().map(|event| &event.unknown));
    maps.extend(manifest.summaries.iter().map(|summary| &summary.unknown));
    maps.extend(manifest.survey.iter().map(|survey| &survey.unknown));
    maps.extend(manifest.questions().iter().map(|asked| &asked.unknown));
    maps.push(&manifest.unknown);
    flags::unknown(maps.into_iter().flat_map(|map| map.keys()))
}

/// Adds whole tenths, so that the sum is that of the printed figures.
fn sum(bits: impl Iterator<Item = f64>) -> f64 {
    bits.fold(0.0, |tenths, bits| tenths + (bits * 10.0).round()) / 10.0
}

impl<'a> Table<'a> {
    fn of((name, fields): (String, &'a [Field])) -> Self {
        let key = |field: &'a Field| {
            let kind = Kind::parse(&field.kind);
            let kind = kind.as_ref();
            Key {
                field,
                bits: kind.map_or(bits::MAX_BITS, |kind| bits::bound(field, kind)),
                flags: flags::of(field, kind),
            }
        };
        let keys: Vec<Key> = fields.iter().map(key).collect();
        let bits = sum(keys.iter().map(|key| key.bits));
        Self { name, bits, keys }
    }
}

impl ShowAnswer<'_> {
    fn text(&self, manifest: &Manifest) -> String {
        let consent = match manifest.consent {
            Consent::OptOut => "opt-out",
            Consent::Survey => "the survey by default",
            Consent::OptIn => "opt-in",
        };
        let place = manifest.endpoint.as_deref();
        let place = place.unwrap_or("no declared endpoint");
        let (app, seconds) = (self.app, manifest.heartbeat_s);
        let mut out = line(&format!("{app}: {consent}, every {seconds} s, to {place}")) + "\n";
        let heading = |text: &str| format!("\n{}\n", paint(output::HEADING, text));
        let summaries = manifest.summaries.iter();
        let summaries = summaries.map(|summary| summary.name.clone()).collect();
        for (what, names) in [
            ("roles", &manifest.roles),
            ("entries", &manifest.entries),
            ("summaries", &summaries),
        ] {
            if !names.is_empty() {
                out += &format!("{what}: {}\n", line(&names.join(", ")));
            }
        }
        out.extend(self.flags.iter().map(Flag::text));
        out += &heading("The report's own keys, which are not in the sum");
        for field in self.report {
            let [key, kind] = [&field.key, &field.kind_and_values()].map(|text| line(text));
            out += &format!("{:8}  {key:<38} {kind}\n", "");
        }
        for table in &self.tables {
            let (bits, name) = (table.bits, line(&table.name));
            out += &heading(&format!("{bits:>8.1}  bits in {name}"));
            out.extend(table.keys.iter().map(Key::text));
        }
        let keys = || self.tables.iter().flat_map(|table| &table.keys);
        let flagged = keys().filter(|key| !key.flags.is_empty()).count();
        let (bits, all) = (self.bits, keys().count());
        let total = format!("{bits:>8.1}  bits at most in all {all} keys; {flagged} flagged");
        out + &heading(&total) + "\n" + METHOD + &survey::text(&self.survey)
    }
}

impl Key<'_> {
    fn text(&self) -> String {
        const INDENT: &str = "            ";
        let (key, kind) = (line(&self.field.key), line(&self.field.kind_and_values()));
        let mut out = format!("{:>8.1}  {key:<38} {kind}\n", self.bits);
        let description = line(&self.field.description_with_notes());
        if !description.is_empty() {
            out += &format!("{INDENT}{description}\n");
        }
        for flag in &self.flags {
            out += &format!("{INDENT}{}", flag.text());
        }
        out
    }
}

impl Flag {
    fn text(&self) -> String {
        let name = paint(output::DOUBTFUL, &format!("! {}:", self.flag));
        format!("{name} {}; fix: {}\n", self.risk, self.fix)
    }
}
