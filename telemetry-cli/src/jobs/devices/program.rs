//! Runs one of NVIDIA's programs, which may hang when a GPU does.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use telemetry_format::text;

use super::stop::StopFlag;

/// Without persistence mode, waking eight GPUs can take many seconds.
const TIMEOUT: Duration = Duration::from_secs(30);

/// What the program prints, if it succeeds in time and before a stop.
pub(super) fn output(name: &str, arguments: &[&str], stop: &StopFlag) -> Result<String> {
    // Unlike a pipe, a file needs no reader while the program is watched.
    let file = || tempfile::tempfile().context("cannot make a file in TMPDIR");
    let (stdout, stderr) = (file()?, file()?);
    let mut command = Command::new(name);
    command.args(arguments).stdin(Stdio::null());
    command.stdout(stdout.try_clone()?);
    command.stderr(stderr.try_clone()?);
    let mut child = match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("`{name}` is not on PATH"),
        child => child.with_context(|| format!("cannot run `{name}`"))?,
    };
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        } else if stop.is_asked() || start.elapsed() > TIMEOUT {
            // The child is not waited for: a process that is stuck in the driver does not die.
            child.kill()?;
            bail!("`{name}` did not answer in {} s", TIMEOUT.as_secs());
        }
        thread::sleep(Duration::from_millis(2));
    };
    let printed = contents(stdout)?;
    let said = excerpt(&format!("{} {printed}", contents(stderr)?));
    ensure!(status.success(), "`{name}` failed ({status}): {said}");
    Ok(printed)
}

/// The start of a program's output, for a message.
pub(super) fn excerpt(output: &str) -> String {
    text::line(output).chars().take(300).collect()
}

fn contents(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(1 << 20).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
