//! `--source`: finds the line of a panic's site among a workspace's and its dependencies' files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use telemetry_format::report::Site;
use telemetry_format::version;
use unicode_width::UnicodeWidthChar;
use walkdir::{DirEntry, WalkDir};

use crate::fleet::report::answer::{PanicSite, SourceLine};

const MAX_LETTERS: usize = 200;
/// The names that a panic's column points at most often. An index has `[` there.
const PANICKING: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne \
    expect expect_err panic todo unimplemented unreachable unwrap unwrap_err";
/// No panic's column points at one of these.
const KEYWORDS: &str = "as const else enum fn impl in let mod mut pub return static struct trait \
    type use where";
/// The folders of a dependency that are in no host.
const UNLINKED: [&str; 3] = ["benches", "examples", "tests"];

/// One `--source`.
#[derive(Clone)]
pub(crate) struct Checkout {
    version: Option<String>,
    folder: PathBuf,
}

impl From<&str> for Checkout {
    fn from(text: &str) -> Self {
        let parts = text.split_once('=');
        let parts = parts.and_then(|(name, folder)| Some((version::public(name)?, folder)));
        let folder: &str = parts.as_ref().map_or(text, |(_, folder)| folder);
        // No shell expands the tilde of `1.4.0=~/acme`.
        let in_home = folder.strip_prefix("~/").zip(env::home_dir());
        Self {
            folder: in_home.map_or_else(|| folder.into(), |(rest, home)| home.join(rest)),
            version: parts.map(|(version, _)| version),
        }
    }
}

/// The files of each `--source`, with its version.
pub(crate) struct Checkouts(Vec<(Option<String>, Vec<SourceFile>)>);

struct SourceFile {
    hash: u16,
    /// For a registry's package: its hash in a build that vendored it or remapped its path.
    other_hash: Option<u16>,
    path: PathBuf,
    /// From the workspace's folder on, or with the package's folder.
    shown: String,
}

impl Checkouts {
    pub(crate) fn of(sources: &[Checkout]) -> Result<Self> {
        let index = |Checkout { version, folder }: &Checkout| {
            let files = files_of(folder).with_context(|| format!("--source {}", folder.display()));
            Ok((version.clone(), files?))
        };
        sources.iter().map(index).collect::<Result<_>>().map(Self)
    }

    /// `None` if no checkout is given for the site's release. A checkout that names the release
    /// wins over one that names none.
    pub(crate) fn lines(&self, of: &PanicSite) -> Option<Vec<SourceLine>> {
        let site = Site::parse(&of.site)?;
        let mut wanted = [version::public(&of.version), None].into_iter();
        let wanted = wanted.find(|wanted| self.0.iter().any(|(own, _)| own == wanted))?;
        let sources = self.0.iter().filter(|(own, _)| *own == wanted);
        let files = sources.flat_map(|(_, files)| files);
        let exact = files.clone().filter(|file| file.hash == site.file);
        let mut lines = Vec::from_iter(exact.filter_map(|file| file.line(site)));
        if lines.is_empty() {
            let moved = files.filter(|file| file.other_hash == Some(site.file));
            let moved = moved.filter_map(|file| file.line(site));
            lines.extend(moved.filter(|line| line.names_a_panic));
        }
        if lines.iter().any(|line| line.names_a_panic) {
            lines.retain(|line| line.names_a_panic);
        }
        lines.sort_by(|one, next| one.path.cmp(&next.path));
        lines.dedup();
        Some(lines)
    }
}

impl SourceFile {
    /// `None` unless a token starts at the site's line and column.
    fn line(&self, site: Site) -> Option<SourceLine> {
        let text = fs::read_to_string(&self.path).ok()?;
        let mut lines = text.trim_start_matches('\u{feff}').lines();
        let line = lines.nth(site.line.checked_sub(1)? as usize)?;
        let token = token_at(line, site.column as usize)?;
        let is_among = |words: &str| words.split(' ').any(|word| word == token);
        (!is_among(KEYWORDS)).then(|| SourceLine {
            path: self.shown.clone(),
            line: site.line,
            text: line.trim().chars().take(MAX_LETTERS).collect(),
            names_a_panic: token == "[" || is_among(PANICKING),
        })
    }
}

/// The word, or the sign that can open an expression. The compiler counts columns as a terminal
/// does, with four for a tab.
fn token_at(line: &str, column: usize) -> Option<&str> {
    let mut letters = line.char_indices();
    let mut at = 1;
    while at < column {
        at += letters.next()?.1.width().unwrap_or(4);
    }
    let (start, first) = letters.next().filter(|_| at == column)?;
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (before, rest) = line.split_at(start);
    if before.trim_start().starts_with("//") {
        None
    } else if is_word(first) {
        rest.split(|letter| !is_word(letter))
            .next()
            .filter(|_| !before.ends_with(is_word))
    } else {
        "([*&-!<\"".contains(first).then(|| &rest[..1])
    }
}

#[derive(Deserialize)]
struct LockFile {
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    #[serde(default)]
    source: String,
}

/// The Rust files of the folder, of its locked packages that cargo has unpacked, and of the
/// standard library.
fn files_of(folder: &Path) -> Result<Vec<SourceFile>> {
    let folder = &fs::canonicalize(folder).context("name a checkout, as DIR or as 1.4.0=DIR")?;
    let mut files = Vec::from_iter(walk(folder, folder, None));
    ensure!(
        folder.is_dir() && !files.is_empty(),
        "it is no folder with Rust files; name the checkout of a release"
    );
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let inside = |part: &str| {
        let folders = home.iter().flat_map(|home| fs::read_dir(home.join(part)));
        Vec::from_iter(folders.flatten().flatten().map(|entry| entry.path()))
    };
    let (registries, repositories) = (inside("registry/src"), inside("git/checkouts"));
    for package in locked(folder)? {
        let commit = package.source.rsplit_once('#');
        if let Some(commit) = commit.and_then(|(_, commit)| commit.get(..7)) {
            for repository in &repositories {
                files.extend(walk(&repository.join(commit), repository, None));
            }
        } else if !package.source.is_empty() {
            let name = format!("{}-{}", package.name, package.version);
            if let Some(registry) = registries.iter().find(|one| one.join(&name).is_dir()) {
                files.extend(walk(&registry.join(name), registry, Some(&package.name)));
            }
        }
    }
    if let Some(rust) = sysroot(folder).map(|root| root.join("lib/rustlib/src/rust")) {
        for name in ["core", "alloc", "std"] {
            files.extend(walk(&rust.join("library").join(name), &rust, None));
        }
    }
    Ok(files)
}

fn locked(folder: &Path) -> Result<Vec<Package>> {
    let mut locks = folder.ancestors().map(|above| above.join("Cargo.lock"));
    let Some(path) = locks.find(|path| path.is_file()) else {
        return Ok(Vec::new());
    };
    let read = || anyhow::Ok(toml::from_str::<LockFile>(&fs::read_to_string(&path)?)?.package);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The root of the toolchain that builds this folder, if it is installed.
fn sysroot(folder: &Path) -> Option<PathBuf> {
    let mut rustc = Command::new("rustc");
    rustc.args(["--print", "sysroot"]).current_dir(folder);
    let output = rustc.env("RUSTUP_AUTO_INSTALL", "0").output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| path.trim().into())
}

/// The Rust files under a folder, but for hidden folders and build folders.
fn walk(
    folder: &Path,
    shown_from: &Path,
    package: Option<&str>,
) -> impl Iterator<Item = SourceFile> {
    let is_source = move |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_built = || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        let is_unlinked = package.is_some()
            && entry.depth() == 1
            && UNLINKED.iter().any(|name| entry.file_name() == *name);
        entry.depth() == 0 || !(is_hidden || is_unlinked || is_built())
    };
    let entries = WalkDir::new(folder).into_iter().filter_entry(is_source);
    entries.flatten().filter_map(move |entry| {
        let is_rust = entry.path().extension() == Some(OsStr::new("rs"));
        let name = entry.file_name().to_str().filter(|_| is_rust)?;
        let shown = entry.path().strip_prefix(shown_from).ok()?.iter();
        Some(SourceFile {
            hash: Site::hash(package, name),
            other_hash: package.map(|_| Site::hash(None, name)),
            shown: Vec::from_iter(shown.map(OsStr::to_string_lossy)).join("/"),
            path: entry.path().to_owned(),
        })
    })
}
