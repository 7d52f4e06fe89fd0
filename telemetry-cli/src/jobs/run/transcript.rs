//! Copies the job's output to a file, on its way to where it would have gone.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::folder;
use super::token::Token;

/// A longer line is written in parts.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Dropping it waits for the last of the output.
pub(super) struct Transcript(Receiver<()>);

impl Transcript {
    pub(super) fn start(job: &mut Command, path: &Path, token: Option<&Token>) -> Result<Self> {
        let file = folder::take_over(path)?;
        let (copying, copied) = mpsc::channel();
        let (out, err) = (io::pipe()?, io::pipe()?);
        job.stdout(out.1).stderr(err.1);
        for (from, to) in [(out.0, io::stdout().as_fd()), (err.0, io::stderr().as_fd())] {
            let (to, file) = (File::from(to.try_clone_to_owned()?), file.try_clone()?);
            let (token, copying) = (token.cloned(), copying.clone());
            thread::spawn(move || {
                copy(from, to, file, token);
                drop(copying);
            });
        }
        Ok(Self(copied))
    }
}

impl Drop for Transcript {
    fn drop(&mut self) {
        let _ = self.0.recv_timeout(Duration::from_secs(5));
    }
}

/// The file gets whole lines, since a token may be split between two reads.
fn copy(mut from: PipeReader, mut to: File, mut file: File, token: Option<Token>) {
    let (mut chunk, mut lines) = ([0; 8192], Vec::new());
    loop {
        let length = from.read(&mut chunk).unwrap_or_default();
        lines.extend(&chunk[..length]);
        // If the reader has gone, the job learns of it as it would have.
        let is_last = length == 0 || to.write_all(&chunk[..length]).is_err();
        let whole = match is_last || lines.len() > MAX_LINE_BYTES {
            true => lines.len(),
            false => lines
                .iter()
                .rposition(|byte| *byte == b'\n')
                .map_or(0, |end| end + 1),
        };
        let text = String::from_utf8_lossy(&lines[..whole]).into_owned();
        let _ = file.write_all(
            token
                .as_ref()
                .map(|token| token.hide(&text))
                .unwrap_or(text)
                .as_bytes(),
        );
        lines.drain(..whole);
        if is_last {
            return;
        }
    }
}
