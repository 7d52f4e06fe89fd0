//! The two small processes that `telemetry run` starts to watch over others. Each acts when its
//! stdin ends, which also happens when the parent is killed.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::signals::Signals;
use super::tree::{self, ProcessTree, pid_of};
use crate::jobs::run::token::{self, Token};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The time between SIGTERM and SIGKILL
    timeout_ms: u64,
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Run a program until the input ends, and print its output without the token
    Keep {
        #[arg(required = true)]
        command: Vec<OsString>,
    },
    /// Read a process id, and stop that process when the input ends
    Guard,
}

pub(crate) fn this_program() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find this program's own file")
}

/// The watcher gets a process group of its own, which the terminal's signals do not reach.
pub(super) fn command(task: &str, timeout: Duration) -> Result<Command> {
    let mut command = Command::new(this_program()?);
    command
        .args(["run-watch", &timeout.as_millis().to_string(), task])
        .stderr(Stdio::null())
        .process_group(0);
    Ok(command)
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    // Slurm signals every process of a job, and the watchers must be the last to end.
    let _ignored = Signals::catch()?;
    let timeout = Duration::from_millis(args.timeout_ms);
    match &args.task {
        Task::Keep { command } => {
            let kept = keep(command, timeout).inspect_err(|error| log(&format!("{error:#}")));
            Ok(output::exit_code(!kept?))
        }
        Task::Guard => {
            let job = io::read_to_string(io::stdin())?.parse()?;
            ProcessTree::of(Pid::from_raw(job)).stop(timeout);
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// Returns whether the program succeeded, or stopped in time when it was told to.
fn keep(command: &[OsString], timeout: Duration) -> Result<bool> {
    tree::adopt_orphans();
    let (output, input) = io::pipe()?;
    let mut child = Command::new(&command[0])
        .args(&command[1..])
        .stdin(Stdio::null())
        .stdout(input.try_clone()?)
        .stderr(input)
        .process_group(0)
        .spawn()
        .with_context(|| format!("cannot run {}", command[0].display()))?;
    let group = pid_of(&child);
    let (copied, all_copied) = mpsc::channel();
    thread::spawn(move || {
        copy_without_token(output);
        let _ = copied.send(());
    });

    let (ended, first_to_end) = mpsc::channel();
    let told = ended.clone();
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        told.send(None)
    });
    thread::spawn(move || ended.send(child.wait().ok()));

    let by_itself = first_to_end.recv()?;
    // The whole family, since a wrapper script would not pass the signal to the program itself.
    let in_time = ProcessTree::below(Some(group), &[]).stop(timeout);
    let status = by_itself.or_else(|| first_to_end.recv_timeout(timeout).ok().flatten());
    tree::reap_orphans(&[]);
    let _ = all_copied.recv_timeout(timeout);

    let status = status.context("it could not be killed")?;
    let obeyed = by_itself.is_none()
        && (status.signal() == Some(Signal::SIGTERM as i32) || status.code() == Some(143));
    if !in_time {
        log(&format!("killed, {timeout:?} after SIGTERM"));
    } else if !status.success() && !obeyed {
        log(&format!("ended with {status}"));
    }
    Ok(in_time && (status.success() || obeyed))
}

/// Line by line, since a token holds no line break but may be split between two reads.
fn copy_without_token(output: PipeReader) {
    let tokens = [token::VARIABLE, token::JOB_VARIABLE].map(Token::in_variable);
    for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
        let mut hidden = String::from_utf8_lossy(&line).into_owned();
        for token in tokens.iter().flatten() {
            hidden = token.hide(&hidden);
        }
        // Reading goes on when the disk is full, or the program would block.
        let _ = writeln!(io::stdout(), "{hidden}");
    }
}

fn log(message: &str) {
    let _ = writeln!(io::stdout(), "telemetry run: {message}");
}
