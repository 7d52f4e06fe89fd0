//! Writes a folder of generated files, or compares it with what would be written.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

use telemetry_format::ReadError;
use telemetry_format::diff::Diff;

/// Says how a committed file differs in meaning from what it should be, if it does.
type Compare = fn(&str, &str) -> Result<Option<Diff>, ReadError>;

/// What a folder should hold.
pub struct Folder {
    /// The folder's path.
    pub path: PathBuf,
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
    /// The faults of the declaration itself. While there is any fault, nothing is written.
    pub faults: Vec<String>,
    /// Explains how the first file differs in meaning.
    pub compare: Option<Compare>,
}

/// How a command ended, with what to tell its user.
#[must_use]
#[allow(missing_docs)]
pub enum Outcome {
    Fine(String),
    Finding(String),
    Error(String),
}

impl Outcome {
    /// Prints the message, and gives the exit code.
    pub fn print(self) -> u8 {
        let (code, mut out, message): (_, Box<dyn io::Write>, _) = match self {
            Self::Fine(message) => (0, Box::new(io::stdout()), message),
            Self::Finding(message) => (1, Box::new(io::stderr()), message),
            Self::Error(message) => (2, Box::new(io::stderr()), message),
        };
        // A closed pipe must not change the verdict.
        let _ = writeln!(out, "{message}");
        code
    }
}

impl Folder {
    /// A relative path starts at the calling package.
    pub fn new(path: &Path, files: Vec<(String, String)>) -> Self {
        let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        Self {
            path: package.unwrap_or_default().join(path),
            files,
            faults: Vec::new(),
            compare: None,
        }
    }

    /// Writes the files. Any other file may be the host's own, so it is named and not deleted.
    pub fn generate(&self) -> Outcome {
        if !self.faults.is_empty() {
            return Outcome::Finding(self.fault_lines());
        }
        self.write().unwrap_or_else(Outcome::Error)
    }

    /// `command` is what the user runs to generate the files.
    pub fn check(&self, command: &str) -> Outcome {
        if !self.faults.is_empty() {
            return Outcome::Finding(self.fault_lines());
        }
        self.compare(command).unwrap_or_else(Outcome::Error)
    }

    /// The files that are not generated. Hidden files and folders do not count.
    pub fn left_over(&self) -> Result<Vec<PathBuf>, String> {
        let listing = fs::read_dir(&self.path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = unless_missing(listing, &self.path)?.unwrap_or_default();
        let mut paths: Vec<PathBuf> = entries
            .iter()
            .filter(|entry| {
                !self
                    .files
                    .iter()
                    .any(|(name, _)| entry.file_name() == **name)
            })
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            .map(fs::DirEntry::path)
            .filter(|path| !path.is_dir())
            .collect();
        paths.sort();
        Ok(paths)
    }

    fn fault_lines(&self) -> String {
        let lines = self.faults.iter().map(|fault| format!("error: {fault}"));
        lines.collect::<Vec<_>>().join("\n")
    }

    fn left_over_lines(&self) -> Result<String, String> {
        let line = |path: PathBuf| {
            let path = path.display();
            format!("{path} is left over; delete it, or move it out of this folder\n")
        };
        Ok(self.left_over()?.into_iter().map(line).collect())
    }

    fn write(&self) -> Result<Outcome, String> {
        let mut message = String::new();
        for (name, text) in &self.files {
            let path = self.path.join(name);
            (fs::create_dir_all(&self.path).and_then(|()| fs::write(&path, text)))
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            let _ = writeln!(message, "wrote {}", path.display());
        }
        Ok(match self.left_over_lines()?.trim_end() {
            "" => Outcome::Fine(message.trim_end().to_owned()),
            left_over => Outcome::Finding(message + left_over),
        })
    }

    fn compare(&self, command: &str) -> Result<Outcome, String> {
        let mut message = String::new();
        let mut first = self.compare;
        for (name, wanted) in &self.files {
            let path = self.path.join(name);
            let found = unless_missing(fs::read(&path), &path)?;
            let compare = first.take();
            let finding = match found.as_deref().map(String::from_utf8_lossy) {
                None => Some("is missing".to_owned()),
                Some(found) => staleness(&found, wanted, compare),
            };
            if let Some(finding) = finding {
                let _ = writeln!(message, "{} {finding}", path.display());
            }
        }
        if !message.is_empty() {
            let _ = writeln!(
                message,
                "If this is intended, run `{command}` and commit the result."
            );
        }
        message += &self.left_over_lines()?;
        Ok(match message.trim_end() {
            "" => Outcome::Fine(format!("{} is current", self.path.display())),
            findings => Outcome::Finding(findings.to_owned()),
        })
    }
}

fn staleness(found: &str, wanted: &str, compare: Option<Compare>) -> Option<String> {
    let found = found.trim_start_matches('\u{feff}');
    if found.trim_end().lines().eq(wanted.trim_end().lines()) {
        return None;
    }
    Some(match compare.map(|compare| compare(found, wanted)) {
        None => "is stale".to_owned(),
        Some(Ok(diff)) => format!("is stale:\n\n{}", diff?.text(|effect| effect.to_string())),
        Some(Err(cause)) => format!("is stale: {cause}"),
    })
}

fn unless_missing<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>, String> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}
