//! Appends reports to a JSON Lines file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use super::{Sink, SinkError};

pub(super) struct FileSink(pub(super) PathBuf);

impl FileSink {
    fn append(&self, report: &str) -> io::Result<()> {
        self.0.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = File::options().create(true).append(true).open(&self.0)?;
        // One write, so that the lines of several processes do not mix.
        file.write_all(format!("{report}\n").as_bytes())
    }
}

impl Sink for FileSink {
    fn send(&mut self, report: &str) -> Result<(), SinkError> {
        self.append(report).map_err(|_| SinkError::Permanent)
    }
}
