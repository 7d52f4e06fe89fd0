//! Fills in the command, health check and variables that the config gives for a collector.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::addresses::Addresses;
use super::backend::Backend;
use super::health::Health;
use crate::jobs::run::config::{self, TURN_OFF};
use crate::jobs::run::folder::Folder;
use crate::jobs::run::token::{self, REFERENCE};

/// What the placeholders, such as `{http}`, stand for.
pub(super) struct Placeholders<'a> {
    pub(super) folder: &'a Folder,
    pub(super) backend: &'a Backend,
    pub(super) addresses: &'a Addresses,
    pub(super) files: &'a str,
    pub(super) yaml_path: PathBuf,
}

impl Placeholders<'_> {
    pub(super) fn command(
        &self,
        words: &[String],
        settings: &config::Collector,
    ) -> Result<(Vec<String>, Health)> {
        ensure!(
            settings.binary.is_none(),
            "set `collector.binary` or `collector.command`, not both"
        );
        for reference in [REFERENCE, token::JOB_REFERENCE] {
            ensure!(
                !words.iter().any(|word| word.contains(reference)),
                "any user of a machine can read arguments: move {reference} to `collector.env`"
            );
        }
        let words = words.iter().map(|word| self.fill(word));
        let mut words = words.collect::<Result<Vec<_>>>()?;
        let program = words.first_mut().context("`collector.command` is empty")?;
        *program = find_program(Path::new(program), "command")?;

        ensure!(
            settings.takes_our_config() || settings.mentions("{http}"),
            "`collector.command` must take OTLP/HTTP on {{http}}; name it there or in `collector.env`"
        );
        let health = match &settings.health {
            Some(health) => self.fill(health)?,
            None => format!("tcp://{}", self.addresses.http),
        };
        Ok((words, Health::parse(&health)?))
    }

    pub(super) fn env(&self, env: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
        let mut filled = BTreeMap::new();
        for (name, value) in env {
            ensure!(
                token::is_variable_name(name) && name != token::VARIABLE,
                "`collector.env` cannot set {name:?}"
            );
            ensure!(
                self.backend.token.is_some() || !value.contains(REFERENCE),
                "`collector.env.{name}` uses the token, but `export` or `token_env` turns it off"
            );
            filled.insert(name.clone(), self.fill(value)?);
        }
        Ok(filled)
    }

    fn fill(&self, template: &str) -> Result<String> {
        fill(template, |name| self.value(name))
    }

    fn value(&self, name: &str) -> Result<Option<String>> {
        Ok(Some(match name {
            "grpc" => self.addresses.grpc.to_string(),
            "http" => self.addresses.http.to_string(),
            "health" => self.addresses.health.to_string(),
            "job_dir" => self.folder.root().display().to_string(),
            "config" => self.yaml_path.display().to_string(),
            "endpoint" => match &self.backend.url {
                Some(url) => url.clone(),
                None => bail!("`collector` uses {{endpoint}}, but `export = false` turns it off"),
            },
            "files" => self.files.to_owned(),
            _ => return Ok(None),
        }))
    }
}

pub(super) fn find_program(program: &Path, key: &str) -> Result<String> {
    let path = which::which(program).map_err(|_| {
        anyhow!(
            "no collector: `{}` is not an executable file, nor one on PATH. Install it, or set \
             `collector.{key}`, or with `export = false` set `collector.built_in = true`, {TURN_OFF}",
            program.display()
        )
    })?;
    Ok(path.display().to_string())
}

/// Fills in one pass, so that braces within a value are not filled in again. Braces around any other name are left as they are.
pub(crate) fn fill(
    template: &str,
    mut value: impl FnMut(&str) -> Result<Option<String>>,
) -> Result<String> {
    ensure!(
        !template.contains('\0'),
        "a value in the config holds a NUL"
    );
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once('}').unwrap_or_default();
        match value(name)? {
            Some(value) => filled.extend([&value, rest]),
            None => filled.extend(["{", piece]),
        }
    }
    Ok(filled)
}
