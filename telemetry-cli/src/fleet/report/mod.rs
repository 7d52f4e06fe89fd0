//! `telemetry report`: how do people configure this engine?
//!
//! `read` folds reports into sessions and marks, with the numbers that `keys` gives their values.
//! A `query` has `select` pick a group of them, `count` count it and `findings` search it. The
//! result is the `answer`, which `show` draws in each format.
//!
//! `docs/answers.md` explains the units. These finer rules hold too:
//!
//! - A list is marked by item, so whole lists are counted in setups. Phases and the fields of plain
//!   events have no marks, and are counted in sessions.
//! - Events and panics are shares of all installs. A panic counts in the week of its first report.
//! - An overridden key's share is of those who have that key, and whose release declares defaults.
//! - A session has the config of its last report that has one, and counts on each day on which it
//!   reported.
//! - A report of version 2 marks only an install's first run of the week, which stands for the last
//!   config of that session. Its roles, entries, outcomes and events are counted in sessions. A run
//!   of version 2 is outside any install if it could not keep its folder.

mod answer;
mod count;
mod findings;
mod keys;
mod outline;
mod query;
mod read;
mod remarks;
mod select;
mod show;
mod words;

use std::io::{Write, stderr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use telemetry_format::check::{Checked, Checker};

pub(crate) use self::answer::FleetAnswer;
pub(crate) use self::answer::Unit;
pub(crate) use self::count::quantiles::{PERCENTS, TALLY_PERCENTS};
use self::findings::crashes::{Checkout, Checkouts};
use self::findings::survey::SurveyAnswers;
use self::findings::trends::Trends;
pub(crate) use self::keys::columns::Basis;
use self::keys::columns::Columns;
pub(crate) use self::outline::{Comparison, Outline, OutlinedKey, OutlinedTest};
use self::query::{Fleet, Query, Question};
use self::read::reader::SessionReader;
pub(crate) use self::select::filter::Condition;
pub(crate) use self::select::group::Cut;
pub(crate) use self::show::destination::write as write_whole;
pub(crate) use self::show::page::labels::{description, readable_edges};
use self::show::page::{Controls, Selectors};
use self::show::serve::Server;
use self::show::view::View;
use self::show::{csv, destination, page, text};
pub(crate) use self::words::grouped;
use crate::fleet::day::{Day, Days};
use crate::fleet::manifests::Manifests;
use crate::fleet::stored::{Files, LineFault, Paths, UnknownManifests};
use crate::output;

/// Say how people configure and run the app; exit 1 if a line is bad or a file breaks off
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  telemetry report --manifest telemetry/manifest.json reports
  telemetry report --manifest telemetry/manifest.json reports --format html --out usage.html
  telemetry report --manifest telemetry/manifest.json reports --serve --source .
  telemetry report --manifest v1.json --manifest v2.json reports --where 'tensor_parallel>=8'
  telemetry report --manifest telemetry/manifest.json reports --by week")]
pub(crate) struct Args {
    #[command(flatten)]
    manifests: Manifests,
    #[command(flatten)]
    paths: Paths,
    /// HTML is one page that needs no network
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    question: Question,
    /// The first day that counts, in UTC, such as 2026-03-01
    #[arg(long, value_name = "DAY", value_parser = day)]
    since: Option<Day>,
    /// The last day that counts
    #[arg(long, value_name = "DAY", value_parser = day)]
    until: Option<Day>,
    /// A remark for readers, shown at the top
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Write to this file instead of stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The app's checkout, to show the line of each panic; repeat it as VERSION=DIR for each release
    #[arg(long, value_name = "[VERSION=]DIR")]
    source: Vec<Checkout>,
    /// Show the page at a private address on this machine, where a click filters it
    #[arg(long, conflicts_with_all = ["format", "out", "fingerprints"])]
    serve: bool,
    /// The port for --serve [default: any free one]
    #[arg(long, value_name = "N", requires = "serve")]
    port: Option<u16>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Csv,
    Html,
}

pub(crate) fn day(text: &str) -> Result<Day> {
    Day::parse(text.trim()).context("write a day from 1970 to 2105 as in 2026-03-01")
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let days = days_between(args.since, args.until)?;
    let checker = args.manifests.checker()?;
    let columns = Columns::of(&checker);
    let query = Query::of(&args.question, &columns)?;
    let files = args.paths.files()?;
    if let Some(path) = &args.out {
        destination::refuse_input(path, &files.0)?;
    }
    let sources = Checkouts::of(&args.source)?;
    let view = View {
        conditions: Vec::from_iter(args.question.conditions.iter().map(Condition::to_string)),
        by: args.question.by.clone(),
        since: args.since.map(|day| day.to_string()),
        until: args.until.map(|day| day.to_string()),
    };
    if args.serve {
        ensure!(
            files.0.iter().all(|file| file.is_file()),
            "--serve reads the reports again for other dates, so it takes no pipe; save them in a file"
        );
        return serve(args, &view, &checker, &sources);
    }

    let fleet = load(&files, days, columns)?;
    let (mut answer, trends) = query.answer(&fleet, matches!(args.format, Format::Html))?;
    annotate(&mut answer, args, &view, &sources)?;
    let text = match args.format {
        Format::Text => text::render(&answer),
        Format::Json => output::json(&answer)?,
        Format::Csv => csv::render(&answer)?,
        Format::Html => page::render(&answer, trends.as_ref(), Controls(None)),
    };
    // The process is about to end, and freeing each session would only delay that.
    std::mem::forget(fleet);
    match &args.out {
        // Colour is for terminals.
        Some(path) => destination::write(path, &anstream::adapter::strip_str(&text).to_string())?,
        None => output::print(&text)?,
    }
    Ok(output::exit_code(
        answer.bad_lines + answer.unread_files > 0,
    ))
}

fn days_between(since: Option<Day>, until: Option<Day>) -> Result<Days> {
    let days = since.unwrap_or(Day(0))..=until.unwrap_or(Day(u32::MAX));
    ensure!(!days.is_empty(), "--since is after --until; swap them");
    Ok(days)
}

/// Adds what does not come from the reports.
fn annotate(answer: &mut FleetAnswer, args: &Args, view: &View, sources: &Checkouts) -> Result<()> {
    let waiting: u64 = args.paths.waiting()?.values().sum();
    if waiting > 0 {
        answer.remarks.insert(0, remarks::waiting(waiting));
    }
    answer.note = args.note.clone();
    (answer.since, answer.until) = (view.since.clone(), view.until.clone());
    for site in &mut answer.panic_sites {
        site.source = sources.lines(site);
    }
    Ok(())
}

/// Keeps the fleet of the latest dates in memory. What counts depends on the dates from the first
/// report on, so other dates read the files again.
fn serve(args: &Args, first: &View, checker: &Checker, sources: &Checkouts) -> Result<ExitCode> {
    let server = Server::start(args.port.unwrap_or(0))?;
    let (mut kept, columns) = (None::<Fleet>, Columns::of(checker));
    let selectors = Selectors::of(&columns);
    let mut answer = |view: &View| -> Result<(FleetAnswer, Option<Trends>)> {
        let question = Question {
            conditions: view.parsed_conditions()?,
            by: view.by.clone(),
            ..args.question.clone()
        };
        let query = Query::of(&question, &columns)?;
        let [since, until] = [&view.since, &view.until].map(|text| text.as_deref().map(day));
        let days = days_between(since.transpose()?, until.transpose()?)?;
        let fleet = match kept.take().filter(|fleet| fleet.sessions.days == days) {
            Some(fleet) => fleet,
            None => load(&args.paths.files()?, days, Columns::of(checker))?,
        };
        let (mut answer, trends) = query.answer(kept.insert(fleet), true)?;
        annotate(&mut answer, args, view, sources)?;
        Ok((answer, trends))
    };
    answer(first)?;
    let address = [&*server.address, first.address().trim_end_matches('?')].concat();
    output::print(&format!("Open {address}\nPress Ctrl-C to stop.\n"))?;
    server.run(|query| {
        let parsed = View::parse(query);
        let view = parsed.as_ref().unwrap_or(first).clone();
        let controls = Controls(Some((&view, &selectors)));
        match parsed.and_then(|view| answer(&view)) {
            Ok((answer, trends)) => Ok(page::render(&answer, trends.as_ref(), controls)),
            Err(error) => Err(page::refusal(&error, controls)),
        }
    });
    Ok(ExitCode::SUCCESS)
}

fn load<'a>(files: &Files, days: Days, mut columns: Columns<'a>) -> Result<Fleet<'a>> {
    let mut answers = SurveyAnswers::new(days.clone());
    let mut reader = SessionReader::new(days);
    let (bad_lines, unread_files) = read(files, &mut reader, &mut answers, &mut columns)?;
    let sessions = reader.finish(&mut columns);
    columns.settle(&sessions.manifests_by_release(&columns));
    Ok(Fleet {
        survey: answers.finish(columns.checker),
        sessions,
        columns,
        bad_lines,
        unread_files,
    })
}

/// Says on stderr what it leaves out, and returns how many lines and how many files that is.
fn read(
    files: &Files,
    reader: &mut SessionReader,
    answers: &mut SurveyAnswers,
    columns: &mut Columns,
) -> Result<(u64, u64)> {
    let (mut bad_lines, mut unread_files, mut unknown) = (0, 0, UnknownManifests::default());
    files.read(columns.checker, |line| {
        let line = match line {
            Ok(Checked::Report(report)) => return reader.add(report, columns),
            Ok(Checked::Answer(answer)) => return answers.add(answer),
            Err(line) => line,
        };
        match line.cause {
            LineFault::Unreadable => unread_files += 1,
            LineFault::Invalid | LineFault::UnknownManifest => bad_lines += 1,
        }
        if let Some(line) = unknown.hold_back(line) {
            let _ = writeln!(stderr(), "{line}");
        }
    })?;
    let _ = write!(stderr(), "{unknown}");
    Ok((bad_lines, unread_files))
}
