//! `--out`: replaces a file whole or not at all, and never an input.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::is_same_file;
use telemetry_format::manifest::Manifest;

use crate::declaration;

pub(crate) fn refuse_input(path: &Path, reports: &[PathBuf]) -> Result<()> {
    // To compare two files is to open them, which a pipe would notice.
    let is_same = |input: &PathBuf| input.is_file() && is_same_file(input, path).unwrap_or(false);
    let is_manifest = || declaration::read(path, Manifest::parse).is_ok();
    let is_input = path.is_file() && (reports.iter().any(is_same) || is_manifest());
    ensure!(
        !is_input,
        "--out {} would overwrite an input; name another file",
        path.display()
    );
    Ok(())
}

pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, text).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device, a pipe, or a link to a file that is yet to be made, has nothing to lose.
    if old.as_ref().map_or(path.is_symlink(), |old| !old.is_file()) {
        return fs::write(path, text);
    }
    // A link keeps pointing at the file.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
