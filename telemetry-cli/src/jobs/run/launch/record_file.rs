//! Writes a run's `run.json`.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};

use crate::jobs::record::{FILE, Record};
use crate::jobs::run::folder;
use crate::jobs::run::plan::Plan;
use crate::jobs::run::stderr::warn;

pub(super) struct RecordFile {
    /// Kept open, since a later run in the folder renames the file.
    file: File,
    record: Record,
}

pub(super) fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

impl RecordFile {
    pub(super) fn begin(plan: &Plan) -> Result<Self> {
        let (root, words) = (plan.folder.root(), plan.job_without_token());
        let program = Path::new(&words[0]).file_name().unwrap_or_default();
        let output = plan
            .output
            .iter()
            .find_map(|path| path.strip_prefix(root).ok());
        plan.folder.create()?;
        let file = folder::create_rotating(&root.join(FILE))?;
        let record = Record {
            run_version: 1,
            run_id: plan.run_id().to_owned(),
            program: program.display().to_string(),
            output: output.map(|path| path.display().to_string()),
            arguments: plan.config.keep_arguments.then_some(words),
            nodes: plan.nodes.clone(),
            started_ms: now_ms(),
            ..Record::default()
        };
        let record_file = Self { file, record };
        record_file.write().context("cannot write run.json")?;
        Ok(record_file)
    }

    pub(super) fn update(&mut self, change: impl FnOnce(&mut Record)) {
        change(&mut self.record);
        if let Err(error) = self.write() {
            warn(&format!("cannot write run.json: {error}"));
        }
    }

    /// The file first grows by blank lines, so that a full disk leaves the old record whole.
    fn write(&self) -> std::io::Result<()> {
        let text = serde_json::to_string_pretty(&self.record)? + "\n";
        let old_length = self.file.metadata()?.len();
        let blanks = "\n".repeat(text.len().saturating_sub(old_length as usize));
        self.file.write_all_at(blanks.as_bytes(), old_length)?;
        self.file.write_all_at(text.as_bytes(), 0)?;
        self.file.set_len(text.len() as u64)
    }
}
