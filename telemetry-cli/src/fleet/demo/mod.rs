//! `telemetry demo`: a made-up fleet that runs the real reporter, and its page.

mod engine;
mod faults;
mod habits;
mod launch;
mod survey;
mod users;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use telemetry_core::review::folder_of;
use telemetry_format::manifest::Manifest;

use super::day::Day;
use super::{publish, report};
use crate::output;

const NOTE: &str =
    "Simulated data: a made-up fleet of an inference engine. No real usage is shown.";

/// Write the usage page of a made-up fleet, and the reports behind it
#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "\
Examples:
  telemetry demo
  telemetry demo --serve
  telemetry report --manifest telemetry-demo/manifests telemetry-demo/reports --by version"
)]
pub(crate) struct Args {
    /// The folder for the page, the reports, their manifests, the source, and what really happened
    #[arg(long, value_name = "DIR", default_value = "telemetry-demo")]
    out: PathBuf,
    /// The users, each of whom runs servers, a tool or containers for up to eight weeks
    #[arg(long, value_name = "N", default_value_t = 300)]
    users: u32,
    /// Make the app a tool that reports daily, with no servers
    #[arg(long)]
    daily: bool,
    /// The further installs that only answer the survey
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    surveyed: u32,
    /// The same seed gives the same reports
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Then show the page at a private address on this machine, where a click filters it
    #[arg(long)]
    serve: bool,
}

#[derive(Parser)]
struct Report {
    #[command(flatten)]
    args: report::Args,
}

#[derive(Parser)]
struct Publish {
    #[command(flatten)]
    args: publish::Args,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let out = std::path::absolute(&args.out)?;
    let [reports, manifests, source, page] =
        ["reports", "manifests", "simulated-source", "report.html"].map(|name| out.join(name));
    // Made-up reports must never join real ones.
    let is_simulated =
        |file: fs::DirEntry| file.file_name().to_string_lossy().starts_with("simulated-");
    ensure!(
        fs::read_dir(&reports)
            .into_iter()
            .flatten()
            .flatten()
            .all(is_simulated),
        "{} holds other reports; name another folder with --out",
        reports.display()
    );
    for folder in [&reports, &manifests] {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let (_, earlier) = folder_of(&engine::earlier("0.2.1", args.daily), &out)
        .files
        .remove(0);
    let (_, last) = folder_of(&engine::last(args.daily), &out).files.remove(0);
    fs::write(manifests.join("earlier.json"), earlier)?;
    fs::write(manifests.join("last.json"), &last)?;
    faults::write_source(&source)?;
    let runs = write_fleet(
        args,
        &reports.join("simulated-fleet.jsonl"),
        &out.join("truth.jsonl"),
    )?;
    let truth = survey::write(&reports, &Manifest::parse(&last)?, args.surveyed, args.seed)?;
    fs::write(
        out.join("survey-truth.json"),
        serde_json::to_string(&truth)?,
    )?;

    let report = |options: &[&OsStr]| {
        let words = ["report", "--note", NOTE].map(OsStr::new).into_iter();
        let paths = [
            ("--manifest", &manifests),
            ("--source", &source),
            ("--", &reports),
        ];
        let paths = paths.map(|(option, path)| [option.as_ref(), path.as_os_str()]);
        let words = words.chain(options.iter().copied()).chain(paths.concat());
        report::run(&Report::try_parse_from(words)?.args)
    };
    let code = report(&["--format=html".as_ref(), "--out".as_ref(), page.as_ref()])?;
    let public_page = write_public_page(&out, &manifests, &reports, args.daily)?;
    output::print(&format!(
        "Simulated {runs} runs and {} answers to the survey, in {}.\nOpen {}\nThe public page is {}\n",
        args.surveyed,
        reports.display(),
        page.display(),
        public_page.display()
    ))?;
    match args.serve {
        true => report(&["--serve".as_ref()]),
        false => Ok(code),
    }
}

/// Draws the whole weeks anew, in a folder whose name no real site has. Gives the page's path.
fn write_public_page(
    out: &Path,
    manifests: &Path,
    reports: &Path,
    is_daily: bool,
) -> Result<PathBuf> {
    let site = out.join("simulated-site");
    if site.exists() {
        fs::remove_dir_all(&site).with_context(|| format!("cannot delete {}", site.display()))?;
    }
    let day = |time: u64| Day((time / habits::DAY) as u32);
    let words = [
        "publish".to_owned(),
        "--start".to_owned(),
        "--epsilon=10".to_owned(),
        format!("--since={}", day(habits::START + habits::DAY)),
        format!(
            "--today={}",
            Day(day(habits::END).0 + publish::wait_days(is_daily))
        ),
        format!("--note={NOTE} The fleet is small, so it gets less noise than the default."),
    ];
    let paths = [("--manifest", manifests), ("--out", &site), ("--", reports)];
    let paths = paths.map(|(option, path)| [option.into(), path.into()]);
    let words = words.map(OsString::from).into_iter();
    publish::publish(&Publish::try_parse_from(words.chain(paths.concat()))?.args)?;
    Ok(site.join("index.html"))
}

/// Writes the reports that arrived, and a line for each run that they are of. Gives the number of runs.
fn write_fleet(args: &Args, reports: &Path, truth: &Path) -> Result<usize> {
    let create = |path| File::create(path).map(BufWriter::new);
    let (mut reports, mut truth) = (create(reports)?, create(truth)?);
    let (mut rng, mut count) = (fastrand::Rng::with_seed(args.seed), 0);
    let seeds = Vec::from_iter((0..args.users).map(|_| rng.u64(..1 << 53)));
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let live =
        |seeds: &[u64]| Vec::from_iter(seeds.iter().map(|seed| users::live(*seed, args.daily)));
    let lives = thread::scope(|scope| {
        let parts = seeds.chunks(seeds.len().div_ceil(threads).max(1));
        let workers = Vec::from_iter(parts.map(|seeds| scope.spawn(|| live(seeds))));
        let results = workers.into_iter().map(|worker| worker.join());
        Vec::from_iter(
            results.flat_map(|lives| lives.unwrap_or_else(|cause| panic::resume_unwind(cause))),
        )
    });
    for (runs, requests) in lives {
        for request in requests {
            writeln!(reports, "{}", request.trim_end())?;
        }
        for run in &runs {
            writeln!(truth, "{}", serde_json::to_string(run)?)?;
        }
        count += runs.len();
    }
    reports.flush()?;
    truth.flush()?;
    Ok(count)
}
