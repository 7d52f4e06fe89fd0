//! `telemetry run` with real collectors.

mod otelcol;
mod otlp;
mod ranks;
mod rotel;
mod server;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use telemetry_tests::programs::{built, installed, root, scrubbed};
use tempfile::TempDir;

const TOKEN: &str = "CANARY-t0ken";

/// A user's working folder, with the programs on `PATH`.
struct Desk(TempDir);

impl Desk {
    fn with(programs: &[&str]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::create_dir(desk.path("bin")).unwrap();
        for name in ["telemetry", "example-engine"] {
            symlink(built(name), desk.path("bin").join(name)).unwrap();
        }
        for name in programs {
            symlink(installed(name), desk.path("bin").join(name)).unwrap();
        }
        desk
    }

    /// With the stock Python SDK too.
    fn with_python(programs: &[&str]) -> Self {
        let desk = Self::with(&[programs, &["opentelemetry-instrument"]].concat());
        // Python finds its environment by the folder that it is called in, which a link would hide.
        let python = installed("opentelemetry-instrument").with_file_name("python");
        desk.script("bin/python", &format!("exec '{}' \"$@\"", python.display()));
        desk
    }

    fn script(&self, name: &str, text: &str) {
        fs::write(self.path("script"), format!("#!/bin/sh\n{text}")).unwrap();
        exited(0, self.command("install").args(["script", name]));
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            env::var("PATH").unwrap()
        );
        let mut command = scrubbed(program, self.0.path());
        command.current_dir(&self.0).env("PATH", path);
        command.envs([("OTEL_TOKEN", TOKEN), ("DO_NOT_TRACK", "1")]);
        command
    }

    fn run(&self, config: &Path, rest: &[&str]) -> Command {
        let mut command = self.command(built("telemetry"));
        command.args(["run", "--config"]).arg(config).args(rest);
        command
    }

    /// Whether any file in the job's folder holds the text.
    fn keeps(&self, job_dir: &str, text: &str) -> bool {
        let mut grep = self.command("grep");
        let code = grep
            .args(["-rqF", "-e", text, job_dir])
            .status()
            .unwrap()
            .code();
        assert!(matches!(code, Some(0 | 1)));
        code == Some(0)
    }
}

fn example(name: &str) -> PathBuf {
    root().join("examples/job").join(name)
}

#[track_caller]
fn exited(code: i32, command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    output
}

fn said(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}
