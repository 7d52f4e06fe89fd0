//! Writes rows as JSON Lines.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use telemetry_core::__ops::LineFile;

use super::{AppendFailure, Store};
use crate::requests::__contract::{RUN_KEY, meta_path};
use crate::requests::queue::Counts;
use crate::requests::row::{Row, Value};

/// Room for any counts. Every meta is padded to this length, so that it can be overwritten in place.
const META_BYTES: usize = 128;

pub(super) struct JsonLines {
    file: File,
    meta_path: PathBuf,
    /// The meta's member that names the run, with a comma before it. Empty outside a job.
    run: String,
    /// Each column's name as JSON, with what goes before and after it.
    keys: Vec<String>,
    /// The length of the rows that are counted as written.
    length: u64,
    /// Whether the file may hold part of a row after `length`.
    is_torn: bool,
    text: String,
}

impl JsonLines {
    pub(super) fn create(path: &Path, columns: &[&str], run_id: Option<&str>) -> io::Result<Self> {
        let key = |(position, name): (usize, &&str)| {
            let mut key = String::from(if position == 0 { '{' } else { ',' });
            push_string(&mut key, name);
            key + ":"
        };
        let mut run = String::new();
        if let Some(id) = run_id {
            run = format!(",\"{RUN_KEY}\":");
            push_string(&mut run, id);
        }
        // The meta comes first, so that no kill leaves rows without one.
        let meta_path = meta_path(path);
        replace(&meta_path, &meta_text(Counts::default(), &run))?;
        // Windows cannot shorten a file that is open for appending.
        let file = LineFile::private_options()
            .write(true)
            .create_new(true)
            .open(path);
        Ok(Self {
            file: file.inspect_err(|_| _ = fs::remove_file(&meta_path))?,
            meta_path,
            run,
            keys: columns.iter().enumerate().map(key).collect(),
            length: 0,
            is_torn: false,
            text: String::new(),
        })
    }

    fn cut_torn_row(&mut self) -> io::Result<()> {
        if self.is_torn {
            self.file.set_len(self.length)?;
            self.file.seek(SeekFrom::Start(self.length))?;
            self.is_torn = false;
        }
        Ok(())
    }
}

impl Store for JsonLines {
    fn append(&mut self, rows: &[Row]) -> Result<(), AppendFailure> {
        self.cut_torn_row()
            .map_err(|cause| AppendFailure { kept: 0, cause })?;
        self.text.clear();
        for row in rows {
            for (key, value) in self.keys.iter().zip(row.values()) {
                self.text.push_str(key);
                push_value(&mut self.text, value);
            }
            self.text.push_str("}\n");
        }
        let Err(cause) = self.file.write_all(self.text.as_bytes()) else {
            self.length += self.text.len() as u64;
            return Ok(());
        };
        // A full disk takes a part of the text. Its whole lines stay.
        let reached = self.file.metadata().map_or(0, |file| file.len());
        let mut kept = 0;
        for line in self.text.split_inclusive('\n') {
            if self.length + line.len() as u64 > reached {
                break;
            }
            self.length += line.len() as u64;
            kept += 1;
        }
        self.is_torn = true;
        // If this fails, the next append or the closing meta tries again.
        let _ = self.cut_torn_row();
        Err(AppendFailure { kept, cause })
    }

    fn record(&mut self, counts: Counts) -> io::Result<()> {
        if counts.closed {
            // A power cut must not leave a closed file with fewer rows than it claims.
            self.cut_torn_row().and_then(|()| self.file.sync_data())?;
        }
        let text = meta_text(counts, &self.run);
        replace(&self.meta_path, &text).or_else(|_| {
            // A full disk has no block for a new file, but the old file can be overwritten.
            let mut old = File::options().write(true).open(&self.meta_path)?;
            old.write_all(text.as_bytes())
        })
    }
}

/// A reader sees the old text or the new one, whenever the process is killed.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let next = path.with_extension("tmp");
    let replaced = LineFile::private_options()
        .write(true)
        .create(true)
        .truncate(true)
        .open(&next)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .and_then(|()| fs::rename(&next, path));
    replaced.inspect_err(|_| _ = fs::remove_file(&next))
}

fn meta_text(counts: Counts, run: &str) -> String {
    let pairs = super::meta(counts).map(|(key, value)| format!("\"{key}\":{value}"));
    let object = format!("{{{}{run}}}", pairs.collect::<Vec<_>>().join(","));
    format!("{object:<width$}\n", width = META_BYTES - 1 + run.len())
}

fn push_value(out: &mut String, value: &Value) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(value) => _ = write!(out, "{value}"),
        Value::Integer(value) => _ = write!(out, "{value}"),
        Value::Number(value) => _ = write!(out, "{value:?}"),
        Value::Text(text) => push_string(out, text),
        Value::Json(json) => push_ascii(out, json),
    }
}

fn push_string(out: &mut String, text: &str) {
    push_ascii(out, &serde_json::Value::from(text).to_string());
}

/// Python's `splitlines`, which the contract's own checker reads with, also splits at U+0085 and
/// U+2028, and decodes by the locale. ASCII reads the same everywhere.
fn push_ascii(out: &mut String, json: &str) {
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..=b'~') => out.push(byte.into()),
            _ => _ = write!(out, "\\u{unit:04x}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_is_cut_and_the_next_row_takes_its_place() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.jsonl");
        let mut store = JsonLines::create(&path, &["a"], None).unwrap();
        assert!(store.append(&[Row::default()]).is_ok());
        store.file.write_all(br#"{"a":"#).unwrap();
        store.is_torn = true;
        assert!(store.append(&[Row::default()]).is_ok());
        assert_eq!(
            fs::read_to_string(path).unwrap(),
            "{\"a\":null}\n".repeat(2)
        );
    }
}
