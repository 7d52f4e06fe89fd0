//! `telemetry job`: what happened in one run, from whatever its folder holds.
//!
//! `answer` is made from `data`, by the rules in `trouble`, `stragglers`, `causes` and `against`.
//! `show` puts the answer into words, tables and a page.

mod against;
mod answer;
mod causes;
mod data;
mod figures;

mod gpus;
mod show;
mod stragglers;
mod trouble;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::against::Measures;
pub(crate) use self::answer::JobReport;
use self::answer::{Against, Verdict};
use self::data::RunData;
use self::show::Format;
use crate::jobs::read::runs::{self, Run};
use crate::output;

/// Tell what happened in a job: how it ended and why, which rank held it up, why requests were slow
#[derive(clap::Args)]
#[command(after_help = "\
With --against, a run is worse if:
- the job failed, or was stopped although the base was not;
- a process died, the job hung or a scrape target was down, unlike in the base;
- a larger share of requests or spans failed;
- a latency is longer at p50, at p90 (from 50 requests) or at p99 (from 500);
- fewer `ok` requests or output tokens come in a second;
- a step of a loop takes longer. With neither a loop nor requests, the longest-running kinds of
  span are judged.

A run with only metrics is judged by its histograms of time, its counters of tokens, requests
and errors, and `x_seconds_total` over `x_total` or `x_tokens_total`.

A time is worse if it grew by more than --tolerance, and its whole 99.5% interval is above zero.
The interval compares the runs part by part, so it needs five requests, steps or scrapes. One
stall may be chance, but repeated stalls of a loop count if the base has none.

Examples:
  telemetry job
  telemetry job job/ --format html > job.html
  telemetry job job/ --format perfetto > trace.json
  telemetry job new/ --against old/
  telemetry job job/ --against job/run.1.json")]
pub(crate) struct Args {
    /// The job's folder, for its latest run; or one run's record in it, such as DIR/run.1.json
    /// [default: the newest run here or under telemetry-jobs/]
    dir: Option<PathBuf>,
    /// Take the latest run that has this id; runs without one are `none`, `none.1` and so on
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// Compare with the run in this folder or record; exit 1 if this run is worse, and 2 if that cannot be judged
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// How much slower this run may be
    #[arg(long, value_name = "PERCENT", default_value = "10%", value_parser = percent, requires = "against")]
    tolerance: f64,
    /// How to print the answer
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    match text.trim().trim_end_matches('%').trim_end().parse() {
        Ok(percent @ 0.0..=1e9) => Ok(percent / 100.0),
        _ => Err("give a percentage, such as 10 or 2.5%"),
    }
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let id = args.run_id.as_deref();
    let run = Run::of_job(&args.dir.clone().map_or_else(|| runs::newest(id), Ok)?, id)?;
    let base = args.against.as_deref().map(|path| {
        ensure!(
            !matches!(args.format, Format::Perfetto),
            "--format perfetto shows the spans of one run; leave --against out"
        );
        let base = Run::of_job(path, None)?;
        ensure!(
            !base.is_same_as(&run),
            "--against names the same run; name another folder, or an earlier record such as DIR/run.1.json"
        );
        let data = RunData::read(base)?;
        Ok((JobReport::of(&data), Measures::of(&data, None)))
    });
    let base = base.transpose()?;
    let data = RunData::read(run)?;
    let mut answer = JobReport::of(&data);
    if let Some(base) = base {
        let measures = Measures::of(&data, Some(&base.1));
        answer.against = Some(Against::of(base, (&answer, measures), args.tolerance));
    }
    show::print(args.format, &answer, &data)?;
    let verdict = answer.against.map(|against| against.verdict);
    ensure!(
        verdict != Some(Verdict::Unclear),
        "the runs cannot be compared; give both the same load, with more requests, steps or scrapes"
    );
    Ok(output::exit_code(verdict == Some(Verdict::Worse)))
}
