//! Appends to a JSON Lines file.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// A file that is only added to, by any number of processes.
#[derive(Debug)]
pub struct LineFile {
    file: File,
    /// `None` for a pipe, a terminal or a file that may only be written.
    reader: Option<File>,
}

impl LineFile {
    /// Makes the file and its folder, for this user alone, if they are missing.
    pub fn open(path: &Path) -> io::Result<Self> {
        path.parent().map_or(Ok(()), Self::create_private_folder)?;
        let file = Self::private_options()
            .create(true)
            .append(true)
            .open(path)?;
        let reader = file.metadata()?.is_file().then(|| File::open(path).ok());
        let reader = reader.flatten();
        Ok(Self { file, reader })
    }

    /// Options with which a new file is for this user alone.
    pub fn private_options() -> OpenOptions {
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options
    }

    /// Makes a missing folder for this user alone. The folders above it may be shared with others.
    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(path)
    }

    /// Adds `line` and its end in one write, so that the lines of several processes do not mix.
    /// After a line that a full disk or a kill has cut short, it starts a new one.
    pub fn append(&self, line: &str) -> io::Result<()> {
        // Without the lock, another process's line can look cut short while it is being written.
        // A file system that has no locks may therefore get an empty line.
        let is_locked = self.reader.is_some() && self.lock();
        let is_torn = self.last_byte().is_some_and(|byte| byte != b'\n');
        let start = if is_torn { "\n" } else { "" };
        let written = (&self.file).write_all([start, line, "\n"].concat().as_bytes());
        if is_locked {
            let _ = self.file.unlock();
        }
        written
    }

    /// An appender holds the lock for a moment. Only another kind of program holds it for long, so we give up.
    fn lock(&self) -> bool {
        for _ in 0..100 {
            match self.file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    std::thread::sleep(std::time::Duration::from_millis(1))
                }
                locked => return locked.is_ok(),
            }
        }
        false
    }

    fn last_byte(&self) -> Option<u8> {
        let (mut reader, mut last) = (self.reader.as_ref()?, [0]);
        reader.seek(SeekFrom::End(-1)).ok()?;
        reader.read_exact(&mut last).ok().map(|()| last[0])
    }
}
