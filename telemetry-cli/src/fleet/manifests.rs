//! `--manifest`: the files that it names.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use telemetry_format::check::Checker;
use telemetry_format::manifest::Manifest;

use crate::declaration;
use crate::fleet::log::log;
use crate::fleet::walk;

/// Most reports of a daily app arrive within so many days, since they leave when it next runs.
pub(crate) const LATE_DAYS: u32 = 21;

/// Whether the app sends only daily reports, so that even an install's first of a week comes late.
pub(crate) fn is_daily(manifest: &Manifest) -> bool {
    let kinds = manifest.report.iter().find(|field| field.key == "kind");
    kinds.is_some_and(|kinds| {
        kinds
            .allowed
            .as_ref()
            .is_some_and(|kinds| *kinds == ["daily"])
    })
}

/// The manifests that a command checks reports against.
#[derive(Clone, clap::Args)]
pub(crate) struct Manifests {
    /// A manifest.json, or a folder that stands for its .json files at any depth; may be repeated
    #[arg(long = "manifest", value_name = "PATH", required = true)]
    manifests: Vec<PathBuf>,
}

/// The manifests that could be read, and the files that could not.
#[derive(Default)]
pub(crate) struct FoundManifests {
    pub(crate) checker: Checker,
    /// Each error names a file that may be meant as a manifest.
    pub(crate) errors: Vec<anyhow::Error>,
    /// Each note names a file in a folder that is JSON of another kind, such as a `package.json`.
    pub(crate) notes: Vec<String>,
}

impl FoundManifests {
    /// A line for each file that was passed over.
    pub(crate) fn passed_over(&self) -> Vec<String> {
        let errors = self.errors.iter();
        let errors = errors.map(|error| format!("passing over {error:#}"));
        self.notes.iter().cloned().chain(errors).collect()
    }
}

impl Manifests {
    /// Fails if any manifest cannot be read, for a command whose answer would be wrong without it.
    pub(crate) fn checker(&self) -> Result<Checker> {
        let reading = self.read_some()?;
        reading.notes.iter().for_each(|note| log(note));
        let error = reading.errors.into_iter().next();
        error.map_or(Ok(reading.checker), Err)
    }

    /// Fails only if no manifest can be read, for a command that lets reports wait for theirs.
    pub(crate) fn read_some(&self) -> Result<FoundManifests> {
        let reading = self.read();
        if !reading.checker.manifests.is_empty() {
            return Ok(reading);
        }
        reading.notes.iter().for_each(|note| log(note));
        let none = || anyhow!("--manifest names no manifest; give a telemetry/manifest.json");
        Err(reading.errors.into_iter().next().unwrap_or_else(none))
    }

    /// Reads the files as they are now.
    pub(crate) fn read(&self) -> FoundManifests {
        let mut reading = FoundManifests::default();
        for path in &self.manifests {
            if !path.is_dir() {
                reading.errors.extend(add(&mut reading.checker, path).err());
                continue;
            }
            for file in json_files(path) {
                let added = file.and_then(|file| match add(&mut reading.checker, &file) {
                    Err(error) if is_other_json(&file) => {
                        reading.notes.push(format!("passing over {error:#}"));
                        Ok(())
                    }
                    added => added,
                });
                reading.errors.extend(added.err());
            }
        }
        reading
    }
}

/// The manifests of a command whose result depends on their order.
#[derive(clap::Args)]
pub(crate) struct OrderedManifests {
    /// A manifest.json; repeat it for each version of the host, oldest first
    #[arg(long = "manifest", value_name = "FILE", required = true)]
    manifests: Vec<PathBuf>,
}

impl OrderedManifests {
    pub(crate) fn checker(&self) -> Result<Checker> {
        if let Some(folder) = self.manifests.iter().find(|path| path.is_dir()) {
            bail!(
                "{} is a folder, but the order of the manifests decides the columns' names; \
                 give each file with its own --manifest, oldest first",
                folder.display()
            );
        }
        let mut checker = Checker::default();
        (self.manifests.iter()).try_for_each(|file| add(&mut checker, file))?;
        Ok(checker)
    }
}

fn add(checker: &mut Checker, file: &Path) -> Result<()> {
    declaration::read(file, |text| checker.add(Manifest::parse(text)?))
}

fn is_other_json(file: &Path) -> bool {
    let parse = |text: &str| Ok(serde_json::from_str(text.trim_start_matches('\u{feff}')).ok());
    let json: Result<Option<Value>> = declaration::read(file, parse);
    matches!(json, Ok(Some(json)) if json.get("manifest_version").is_none())
}

/// In the order of their names.
fn json_files(folder: &Path) -> Vec<Result<PathBuf>> {
    let is_json = |path: &Path| {
        path.extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
    };
    let mut files = Vec::new();
    for entry in walk::visible(folder) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_json(entry.path()) => {
                files.push(Ok(entry.into_path()));
            }
            Ok(_) => {}
            Err(error) => files.push(Err(anyhow!("{}: {error}", folder.display()))),
        }
    }
    if files.is_empty() {
        let folder = folder.display();
        files.push(Err(anyhow!(
            "{folder} holds no .json file; put a manifest.json in it"
        )));
    }
    files
}
