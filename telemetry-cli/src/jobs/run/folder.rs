//! The layout of the job's folder. A run adds to it, and replaces nothing.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::unistd::{AccessFlags, access};
use telemetry_ops::__program::LineFile;

/// The kinds of data in OTLP, each of which has a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DataKind {
    Traces,
    Metrics,
    Logs,
}

impl DataKind {
    pub(super) const ALL: [Self; 3] = [Self::Traces, Self::Metrics, Self::Logs];

    /// As in the file's name, and in the URL's path.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Traces => "traces",
            Self::Metrics => "metrics",
            Self::Logs => "logs",
        }
    }
}

#[derive(Clone)]
pub(super) struct Folder {
    root: PathBuf,
    /// Under `--dry-run`, no name in the folder is claimed.
    is_dry: bool,
}

impl Folder {
    /// Checks that the folder can be written, and writes nothing.
    pub(super) fn new(path: &Path, is_dry: bool) -> Result<Self> {
        ensure!(
            !path.starts_with("~"),
            "`~` is not expanded in `job_dir`; write the folder's path in full"
        );
        // The job may change its working directory.
        let root = std::path::absolute(path).context("`job_dir` is no path")?;
        ensure!(root.to_str().is_some(), "`job_dir` must be UTF-8");
        let folder = Self { root, is_dry };
        for path in [folder.otel(), folder.requests()] {
            let exists = |above: &&Path| above.symlink_metadata().is_ok();
            let nearest = path.ancestors().find(exists).unwrap_or(&path);
            ensure!(
                nearest.is_dir() && access(nearest, AccessFlags::W_OK | AccessFlags::X_OK).is_ok(),
                "{} is not a folder that you can write; set another `job_dir`",
                nearest.display()
            );
        }
        Ok(folder)
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn otel(&self) -> PathBuf {
        self.root.join("otel")
    }

    pub(super) fn collector_config(&self) -> PathBuf {
        self.otel().join("collector.yaml")
    }

    pub(super) fn data(&self, kind: DataKind) -> PathBuf {
        self.otel().join(kind.name()).with_extension("jsonl")
    }

    pub(super) fn requests(&self) -> PathBuf {
        self.root.join("requests")
    }

    /// Makes what is missing, and closes the data to other users, also that of earlier runs.
    pub(super) fn create(&self) -> Result<()> {
        let create = || {
            LineFile::create_private_folder(&self.root)?;
            [self.otel(), self.requests()].iter().try_for_each(|path| {
                LineFile::create_private_folder(path)?;
                fs::set_permissions(path, Permissions::from_mode(0o700))
            })
        };
        create()
            .with_context(|| format!("cannot make {} a folder of your own", self.root.display()))
    }

    /// Makes a folder that no other run has, such as `devices/node1-2`, and gives its number too.
    pub(super) fn claim(&self, kind: &str, name: &str) -> Result<(PathBuf, u64)> {
        let parent = self.root.join(kind);
        let path = |number| parent.join(format!("{name}-{number}"));
        if self.is_dry {
            let number = (1..).find(|number| !path(*number).exists()).unwrap_or(1);
            return Ok((path(number), number));
        }
        self.create()?;
        let claimed = LineFile::create_private_folder(&parent)
            .and_then(|()| first_free(|number| DirBuilder::new().mode(0o700).create(path(number))));
        let number = claimed.with_context(|| format!("cannot write in {}", parent.display()))?;
        Ok((path(number), number))
    }
}

pub(super) fn write(path: &Path, text: &str) -> Result<()> {
    let mut options = LineFile::private_options();
    let file = options.write(true).create(true).truncate(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A new file at this path. Another run's `x.log` becomes `x.1.log`, or the next free number.
pub(super) fn create_rotating(path: &Path) -> Result<File> {
    let mut options = LineFile::private_options();
    options.read(true).write(true).create_new(true);
    let create = |path: &Path| options.open(path);
    let extension = path.extension().unwrap_or_default().display();
    let numbered = |number| path.with_extension(format!("{number}.{extension}"));
    let take_over = || loop {
        match create(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created,
        }
        // A rename replaces its target, so the number is claimed first.
        let aside = numbered(first_free(|number| create(&numbered(number)))?);
        match fs::rename(path, &aside) {
            // A run that starts at the same moment has moved the file.
            Err(error) if error.kind() == ErrorKind::NotFound => fs::remove_file(aside)?,
            renamed => renamed?,
        }
    };
    take_over().with_context(|| format!("cannot write {}", path.display()))
}

/// The first number for which something can be created.
fn first_free<T>(create: impl Fn(u64) -> io::Result<T>) -> io::Result<u64> {
    let mut number = 1;
    loop {
        match create(number) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => return created.map(|_| number),
        }
    }
}
