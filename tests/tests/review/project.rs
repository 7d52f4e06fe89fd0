//! A host's project in a temporary folder, and the runs of its xtask.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const MANIFEST: &str = "telemetry/manifest.json";
pub const FIELDS: &str = "telemetry/FIELDS.md";

pub struct Project(TempDir);

/// How a run ended.
pub struct Outcome {
    code: Option<i32>,
    /// Stdout, then stderr.
    pub output: String,
}

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    #[track_caller]
    pub fn generated(host: &str) -> Self {
        let project = Self::empty();
        project.run(host, &["generate"]).exits(0);
        project
    }

    /// The `review-host` program, with nothing of this process's environment.
    pub fn command(&self, host: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_review-host"));
        command.env_clear().env("HOST", host).current_dir(&self.0);
        command
    }

    pub fn run(&self, host: &str, args: &[&str]) -> Outcome {
        Outcome::of(self.command(host).args(args))
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(file), content).unwrap();
    }

    pub fn files(&self) -> [String; 2] {
        [self.read(MANIFEST), self.read(FIELDS)]
    }

    pub fn manifest(&self) -> Value {
        self.read(MANIFEST).parse().unwrap()
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let ended = command.output().unwrap();
        Self {
            code: ended.status.code(),
            output: String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.output);
        self
    }

    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(
                self.output.contains(part),
                "no {part:?} in:\n{}",
                self.output
            );
        }
        self
    }
}
