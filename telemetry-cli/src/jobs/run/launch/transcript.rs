//! Copies the job's output to a file, on its way to where it would have gone.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{iter, thread};

use anyhow::Result;

use crate::jobs::run::folder;
use crate::jobs::run::token::Token;

/// A longer line is written in parts.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Gets the first failed write of each stream. The channel closes when both streams have ended.
pub(super) struct Transcript(Receiver<io::Error>);

impl Transcript {
    pub(super) fn start(job: &mut Command, path: &Path, token: Option<&Token>) -> Result<Self> {
        let file = folder::create_rotating(path)?;
        let (failed, failures) = mpsc::channel();
        let (out, err) = (io::pipe()?, io::pipe()?);
        job.stdout(out.1).stderr(err.1);
        for (from, to) in [(out.0, io::stdout().as_fd()), (err.0, io::stderr().as_fd())] {
            let (to, file) = (File::from(to.try_clone_to_owned()?), file.try_clone()?);
            let (token, failed) = (token.cloned(), failed.clone());
            thread::spawn(move || copy(from, to, file, token, &failed));
        }
        Ok(Self(failures))
    }

    /// Waits for the last of the output, and returns a sentence if the copy lacks some output.
    pub(super) fn finish(self) -> Option<String> {
        let failures = iter::from_fn(|| self.0.recv_timeout(Duration::from_secs(5)).ok());
        let error = failures.last()?;
        Some(format!(
            "the copy of the job's output is incomplete: {error}"
        ))
    }
}

/// The file gets whole lines, since a token may be split between two reads.
fn copy(
    mut from: PipeReader,
    mut to: File,
    mut file: File,
    token: Option<Token>,
    failed: &Sender<io::Error>,
) {
    let (mut chunk, mut lines, mut failed) = ([0; 8192], Vec::new(), Some(failed));
    loop {
        let length = from.read(&mut chunk).unwrap_or_default();
        lines.extend(&chunk[..length]);
        // If our own reader has gone, closing the pipe gives the job its usual SIGPIPE.
        let is_last = length == 0 || to.write_all(&chunk[..length]).is_err();
        let whole = match lines.iter().rposition(|byte| *byte == b'\n') {
            _ if is_last || lines.len() > MAX_LINE_BYTES => lines.len(),
            Some(end) => end + 1,
            None => 0,
        };
        let mut text = String::from_utf8_lossy(&lines[..whole]).into_owned();
        if let Some(token) = &token {
            text = token.hide(&text);
        }
        if let Err(error) = file.write_all(text.as_bytes())
            && let Some(failed) = failed.take()
        {
            // The send fails only if the run has ended, and asks no more.
            let _ = failed.send(error);
        }
        lines.drain(..whole);
        if is_last {
            return;
        }
    }
}
