//! `telemetry devices`: samples the GPUs into a file, on the clock of the request rows.

mod dcgm;
mod nvml;
mod program;
mod sample;
mod sampler;
mod smi;
mod stop;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use telemetry_ops::__program::LineFile;

pub(crate) use self::sample::Sample;
use self::sample::Source;
use self::sampler::Sampler;
use self::stop::StopFlag;

/// A driver may fail now and then. After this many failures in a row it is taken to be gone.
const MAX_FAILURES: u32 = 10;

/// Sample the GPUs into a JSON Lines file, until stopped; exit 2 if there is none
#[derive(clap::Args)]
#[command(after_help = "\
DCGM and nvidia-smi start a program for each sample, so choose nvml for short intervals. Only
DCGM tells how much of a GPU is in use, which adds about half a second to each sample. Nsight
Compute and Nsight Systems need the same counters, so pass --no-activity beside them; `telemetry
run --profile` does that for you. MIG instances are not sampled on their own.

A failed sample leaves a gap, and ten in a row end the command with exit code 2. A new file is
readable only by its owner. Keep it out of a folder of request rows, where every *.jsonl is
taken for rows.

Examples:
  telemetry devices --out gpus.jsonl                # until Ctrl-C or SIGTERM
  telemetry devices --out gpus.jsonl --interval 0.2 --duration 60
  telemetry devices --out /dev/stdout --count 1 --source nvidia-smi")]
pub(crate) struct Args {
    /// The file to append to: a line for each GPU in each sample
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The time between samples
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    interval: Duration,
    /// Stop after this many samples
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Stop after this time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    duration: Option<Duration>,
    /// Ask only this one [default: the first that shows a GPU]
    #[arg(long, value_enum, ignore_case = true)]
    source: Option<Source>,
    /// Leave out DCGM's SM, tensor and DRAM activity, whose counters a profiler may need
    #[arg(long)]
    no_activity: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.trim().parse() {
        Ok(seconds @ 0.001..=1e9) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("give seconds from 0.001, such as 0.5 or 60"),
    }
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let stop = StopFlag::on_signals().context("cannot listen for signals")?;
    let mut due = Instant::now();
    let (sampler, first) = match Sampler::find(args.source, !args.no_activity, &stop) {
        Err(_) if stop.is_asked() => return Ok(ExitCode::SUCCESS),
        found => found?,
    };
    let end = args.duration.map(|duration| Instant::now() + duration);
    let cannot_write = || format!("cannot write {}", args.out.display());
    let file = LineFile::open(&args.out).with_context(cannot_write)?;
    let (source, gpus) = (sampler.source, first.len());
    note(&format!("sampling through {source}; GPUs: {gpus}"));

    let (mut next, mut taken, mut failures) = (anyhow::Ok(first), 0, 0);
    loop {
        match next {
            Ok(samples) => {
                append(&file, &samples).with_context(cannot_write)?;
                (taken, failures) = (taken + 1, 0);
            }
            Err(_) if stop.is_asked() => {}
            Err(error) if failures + 1 == MAX_FAILURES => {
                return Err(error.context(format!("{MAX_FAILURES} samples in a row failed")));
            }
            Err(error) => {
                note(&format!("a sample is missing: {error:#}"));
                failures += 1;
            }
        }
        if Some(taken) == args.count {
            return Ok(ExitCode::SUCCESS);
        }
        // A slow sample delays the next one, and causes no burst.
        due = (due + args.interval).max(Instant::now());
        stop.sleep_until(end.map_or(due, |end| end.min(due)));
        if stop.is_asked() || end.is_some_and(|end| due >= end) {
            return Ok(ExitCode::SUCCESS);
        }
        next = sampler.sample();
    }
}

/// One unbuffered write for all GPUs, so that a kill loses nothing.
fn append(file: &LineFile, samples: &[Sample]) -> Result<()> {
    let lines: Result<Vec<_>, _> = samples.iter().map(serde_json::to_string).collect();
    Ok(file.append(&lines?.join("\n"))?)
}

fn note(message: &str) {
    let _ = writeln!(io::stderr(), "telemetry devices: {message}");
}
