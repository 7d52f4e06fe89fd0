//! Writes to files so that a crash leaves whole lines.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::de::IgnoredAny;
use telemetry_format::limits::MAX_REPORT_BYTES;

use crate::fleet::log::log;

/// Every folder that `receive`, `pull` or `publish` has opened has this file.
pub(crate) const LOCK: &str = ".lock";

/// `None` if another process has the folder. The system releases it however a process ends.
pub(crate) fn lock(folder: &Path) -> io::Result<Option<File>> {
    // Windows cannot lock a file that is open only for appending.
    let file = File::create(folder.join(LOCK))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

/// Takes back what was appended past this length, if the file is still there.
pub(super) fn cut(path: &Path, length: u64) -> io::Result<()> {
    if !fs::metadata(path).is_ok_and(|file| file.len() > length) {
        return Ok(());
    }
    let file = File::options().write(true).open(path)?;
    file.set_len(length)?;
    file.sync_all()
}

/// Returns once the file and its name are on disk.
pub(super) fn write(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(folder.join(name))?;
    file.write_all(bytes)?;
    file.sync_all()?;
    sync_folder(folder)
}

/// Returns once the file is gone for good, or at once if there is none.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.and_then(|()| sync_parent(path)),
    }
}

pub(crate) fn sync_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), sync_folder)
}

/// Makes a folder and its parents, so that they outlast a power cut.
pub(super) fn create(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing = path.ancestors().take_while(|path| !path.exists()).count();
    fs::create_dir_all(&path)?;
    path.ancestors()
        .skip(1)
        .take(missing)
        .try_for_each(sync_folder)
}

fn sync_folder(path: &Path) -> io::Result<()> {
    match cfg!(unix) {
        true => File::open(path)?.sync_all(),
        false => Ok(()),
    }
}

/// Makes a file end with a whole line. A torn one was never acknowledged, so it is cut off.
pub(super) fn mend(path: &Path) -> io::Result<()> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let (mut start, mut tail) = (length, Vec::new());
    // The last byte is nearly always a line break, so the first step reads only that.
    let mut step = 1;
    while start > 0 {
        let from = start.saturating_sub(step);
        let mut block = vec![0; (start - from) as usize];
        file.seek(SeekFrom::Start(from))?;
        file.read_exact(&mut block)?;
        let line = memchr::memrchr(b'\n', &block).map(|at| at + 1);
        start = from + line.unwrap_or(0) as u64;
        if tail.len() <= MAX_REPORT_BYTES {
            tail.splice(..0, block.drain(line.unwrap_or(0)..));
        }
        if line.is_some() {
            break;
        }
        step = MAX_REPORT_BYTES as u64;
    }
    // An editor may have saved the file with a BOM, and without its last line break.
    let tail = tail.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&tail);
    if start == length {
        Ok(())
    } else if serde_json::from_slice::<IgnoredAny>(tail).is_ok() {
        open(path)?.write_all(b"\n")
    } else {
        cut(path, start)?;
        let (path, bytes) = (path.display(), length - start);
        log(&format!(
            "{path}: cut off a torn last line of {bytes} bytes"
        ));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mending_keeps_every_whole_line() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("file");
        let zeros = format!("{{}}\n{}", "\0".repeat(3 * MAX_REPORT_BYTES));
        for (before, after) in [
            ("", ""),
            ("{", ""),
            ("{}\n", "{}\n"),
            ("{}\n{\"a\":", "{}\n"),
            ("{}\n{\"a\":1}", "{}\n{\"a\":1}\n"),
            ("\u{feff}{}", "\u{feff}{}\n"),
            (&zeros, "{}\n"),
        ] {
            fs::write(&path, before).unwrap();
            mend(&path).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), after);
        }
    }
}
