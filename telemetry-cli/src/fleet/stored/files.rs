//! Finds the files that paths stand for.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use telemetry_format::text;

use crate::fleet::inbox::disk::LOCK;
use crate::fleet::walk;

/// Each file itself, and each folder's files of reports at any depth, by name.
pub(super) fn list(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let metadata = fs::metadata(path);
        let metadata = metadata.with_context(|| format!("cannot read {}", path.display()))?;
        if !metadata.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in walk::visible(path) {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
            let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
            if entry.file_type().is_dir() {
                continue;
            } else if [".jsonl", ".ndjson", ".gz"]
                .iter()
                .any(|end| name.ends_with(end))
            {
                files.push(entry.into_path());
            } else {
                let path = text::line(&entry.path().to_string_lossy());
                let _ = writeln!(
                    std::io::stderr(),
                    "note: {path} is not read; name it to read it"
                );
            }
        }
        ensure!(
            // A receiver may have stored nothing yet, or only reports that wait.
            files.len() > before || path.join(LOCK).exists(),
            "{} holds no .jsonl, .ndjson or .gz file",
            path.display()
        );
    }
    Ok(files)
}
