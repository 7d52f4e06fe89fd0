//! Runs the job under a profiler.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, anyhow, ensure};
use nix::unistd::Pid;
use schemars::JsonSchema;
use serde::Serialize;

use super::folder;
use super::process::{self, Ending};
use super::stderr::warn;

#[derive(Clone, Copy, clap::ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Profiler {
    /// NVIDIA Nsight Systems
    Nsys,
    /// NVIDIA Nsight Compute
    Ncu,
    /// Linux perf
    Perf,
    /// Python stacks
    PySpy,
}

/// Stands between the profiler and the job, and writes its own id and then the job's exit code
/// to the file `$0`. It outlasts the signals that are meant for the job.
const RECORDER: &str = r#"trap : HUP INT QUIT TERM USR1 USR2
echo $$ >"$0"; "$@"; code=$?; echo $code >>"$0"; exit $code"#;

/// The profiler's direct child. A profiler may kill its child when it stops recording.
const SHIELD: &str = r#"trap : HUP INT QUIT TERM USR1 USR2; "$@"; exit $?"#;

impl Profiler {
    /// Options that would move the output, end the job or attach to another process are left out.
    fn options(self) -> &'static str {
        match self {
            Self::Nsys => {
                "trace, sample, delay, duration, capture-range, nvtx-capture, cuda-graph-trace"
            }
            Self::Ncu => "set, metrics, kernel-name, launch-skip, launch-count",
            Self::Perf => "event, freq, call-graph",
            Self::PySpy => "rate, native, idle, gil",
        }
    }

    /// The arguments that every run has, with the output in this folder.
    fn arguments(self, folder: &str) -> Vec<String> {
        // NVIDIA's tools expand `%` in the name of a report.
        let report = format!("{}/report", folder.replace('%', "%%"));
        let (fixed, output) = match self {
            Self::Nsys => ("profile --output", report),
            Self::Ncu => ("--target-processes all --export", report),
            Self::Perf => ("record --output", format!("{folder}/perf.data")),
            Self::PySpy => (
                "record --subprocesses --format=speedscope --output",
                format!("{folder}/speedscope.json"),
            ),
        };
        let fixed = fixed.split(' ').map(str::to_owned);
        fixed.chain([output]).collect()
    }

    /// Checks the name in a user's `NAME[=VALUE]`, and spells it as the profiler does. The profiler
    /// checks the value.
    fn option(self, option: &str) -> Result<(&str, String)> {
        let option = option.trim().trim_start_matches("--");
        let (name, value) = option.split_once('=').unzip();
        let (name, names) = (name.unwrap_or(option).trim(), self.options());
        ensure!(
            names.split(", ").any(|known| known == name),
            "{self} takes {names}, and not {name:?}"
        );
        let value = value.map(|value| format!("={}", value.trim()));
        Ok((name, format!("--{name}{}", value.unwrap_or_default())))
    }
}

impl fmt::Display for Profiler {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The `settings.json` that `telemetry run --profile` leaves beside the profiler's output.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Profile")]
pub(crate) struct Settings<'a> {
    profiler: Profiler,
    /// The profiler's path and arguments.
    command: &'a [String],
    /// The job's program and arguments.
    job: Vec<String>,
    /// The resource attribute `job.run_id` of the same run.
    run_id: &'a str,
}

pub(super) struct Profile {
    profiler: Profiler,
    folder: PathBuf,
    /// The profiler's path and arguments, without the job's.
    pub(super) command: Vec<String>,
}

impl Profile {
    pub(super) fn new(
        profiler: Profiler,
        options: &[String],
        claim_folder: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<Self> {
        let mut spelled = BTreeMap::new();
        for option in options {
            let (name, word) = profiler.option(option).context("bad --profile-option")?;
            let repeated = spelled.insert(name, word).is_some();
            ensure!(!repeated, "--profile-option sets `{name}` twice");
        }
        ensure!(
            spelled.values().any(|word| word == "--capture-range=nvtx")
                == spelled.contains_key("nvtx-capture"),
            "--profile-option `capture-range=nvtx` and `nvtx-capture=RANGE` need each other"
        );
        if spelled.contains_key("duration") || spelled.contains_key("capture-range") {
            // Otherwise nsys ends the job when it stops collecting.
            spelled.insert("kill", "--kill=none".to_owned());
        }
        let program = which::which(profiler.to_string()).map_err(|_| {
            anyhow!("`{profiler}` is not on PATH: install it, or leave out --profile")
        })?;
        let folder = claim_folder()?;
        let mut command = vec![program.display().to_string()];
        command.extend(profiler.arguments(&folder.display().to_string()));
        command.extend(spelled.into_values());
        if matches!(profiler, Profiler::Perf | Profiler::PySpy) {
            command.push("--".to_owned());
        }
        Ok(Self {
            profiler,
            folder,
            command,
        })
    }

    /// Writes the settings, and returns a command that lacks only the job's words.
    pub(super) fn stage(&self, job: Vec<String>, run_id: &str) -> Result<Command> {
        let settings = serde_json::to_string_pretty(&Settings {
            profiler: self.profiler,
            command: &self.command,
            job,
            run_id,
        })?;
        folder::write(&self.folder.join("settings.json"), &(settings + "\n"))?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command.args(["/bin/sh", "-c", SHIELD, "sh", "/bin/sh", "-c", RECORDER]);
        command.arg(self.record_path());
        Ok(command)
    }

    fn record_path(&self) -> PathBuf {
        self.folder.join(".job")
    }

    /// What the recorder has written so far.
    fn record(&self) -> Vec<i32> {
        let text = fs::read_to_string(self.record_path()).unwrap_or_default();
        text.lines().map_while(|line| line.parse().ok()).collect()
    }

    /// The job's parent, while the job runs.
    pub(super) fn recorder(&self) -> Option<Pid> {
        let [recorder] = self.record()[..] else {
            return None;
        };
        Some(Pid::from_raw(recorder)).filter(|pid| process::is_running(*pid))
    }

    pub(super) fn job_is_running(&self) -> bool {
        self.recorder().is_some()
    }

    /// How the job ended, given how the profiler ended. Adds a failed profile to `dropped`.
    pub(super) fn ending(&self, profiler: Ending, dropped: &mut Vec<String>) -> Ending {
        let record = self.record();
        let _ = fs::remove_file(self.record_path());
        let ended = format!("{} ended with {profiler}", self.profiler);
        let [_, code] = record[..] else {
            warn(&format!("{ended}, and the job did not finish"));
            return profiler.or_failure();
        };
        let job = profiler.with_code(code);
        if profiler.failed() && !job.failed() {
            warn(&format!("{ended}; its output may be incomplete"));
            dropped.push(format!("perhaps a part of the profile, as {ended}"));
        }
        job
    }
}
