//! A folder with a `job.toml` and a stand-in for `otelcol-contrib`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const TOKEN: &str = "CANARY-t0ken/+=";

pub(crate) const BASE: &str = r#"job_dir = "job"
service_name = "engine"
endpoint = "http://127.0.0.1:9"
"#;

/// The end of a collector that is well: it asks for its health port, and flushes on SIGTERM.
pub(crate) const HEALTHY: &str = "
trap 'sleep 0.1; echo flushed >>events; exit 0' TERM
echo ready >>events; touch ready
while :; do sleep 0.05; done";

pub(crate) struct Site {
    folder: TempDir,
    /// gRPC, HTTP, health and tasks.
    pub(crate) ports: [u16; 4],
}

pub(crate) struct Run {
    child: Child,
    output: TempDir,
}

pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Site {
    pub(crate) fn new(more: &str) -> Self {
        let site = Self {
            folder: tempfile::tempdir().unwrap(),
            ports: [(); 4].map(|()| free_port()),
        };
        fs::create_dir(site.path("bin")).unwrap();
        site.configure(&format!("{BASE}{more}"));
        site.collector(HEALTHY);
        answer_health_checks(site.folder.path().to_owned(), site.ports[2]);
        site
    }

    pub(crate) fn configure(&self, text: &str) {
        let [grpc, http, health, tasks] = self.ports;
        let ports = format!("grpc = {grpc}\nhttp = {http}\nhealth = {health}\ntasks = {tasks}");
        fs::write(self.path("job.toml"), format!("{text}\n[ports]\n{ports}\n")).unwrap();
    }

    pub(crate) fn collector(&self, script: &str) {
        let start = r#"[ "$1" = validate ] && { echo validated >>events; exec grep -q otlp "$3"; }
echo $$ >collector.pid; echo "$*" >collector.args; echo "$OTEL_TOKEN" >collector.token"#;
        self.program("otelcol-contrib", &format!("{start}\n{script}"));
    }

    /// Another process writes it: a file that a forked thread holds open could not be run.
    pub(crate) fn program(&self, name: &str, script: &str) {
        let mut write = Command::new("sh");
        write.args([
            "-c",
            r#"printf '#!/bin/sh\n%s\n' "$1" >"$0"; chmod +x "$0""#,
        ]);
        let written = write.arg(self.path("bin").join(name)).arg(script).status();
        assert!(written.unwrap().success());
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub(crate) fn events(&self) -> String {
        self.read("events").trim().replace('\n', " ")
    }

    pub(crate) fn wait_for(&self, name: &str) {
        wait_until(name, || self.read(name).ends_with('\n'));
    }

    /// Whether the process whose id is in this file is gone.
    pub(crate) fn is_gone(&self, pid_file: &str) -> bool {
        let pid: u32 = self.read(pid_file).trim().parse().unwrap();
        let stat = fs::read_to_string(format!("/proc/{pid}/stat"));
        stat.map_or(true, |stat| stat.contains(") Z "))
    }

    /// `telemetry run` with these options, around a shell script.
    pub(crate) fn command(&self, options: &[&str], job: &str) -> Command {
        let mut command = self.scrubbed(env!("CARGO_BIN_EXE_telemetry"));
        command.args(["run", "--config", "job.toml"]).args(options);
        command.args(["--", "/bin/sh", "-c", job]);
        command
    }

    pub(crate) fn scrubbed(&self, program: &str) -> Command {
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            env::var("PATH").unwrap()
        );
        let mut command = Command::new(program);
        command
            .current_dir(&self.folder)
            .env_clear()
            .stdin(Stdio::null());
        command.envs([("PATH", &*path), ("USER", "ada"), ("OTEL_TOKEN", TOKEN)]);
        command
    }

    /// `telemetry run` with no config.
    pub(crate) fn bare(&self, options: &[&str], job: &str) -> Command {
        let mut command = self.scrubbed(env!("CARGO_BIN_EXE_telemetry"));
        command
            .arg("run")
            .args(options)
            .args(["--", "/bin/sh", "-c", job]);
        command
    }

    /// The status of a post to a `WAITING` job's URL, with its token.
    pub(crate) fn post(&self, body: &str) -> u16 {
        post(&self.read("url"), Some(self.read("token").trim()), body)
    }

    pub(crate) fn record(&self, name: &str) -> Value {
        let record = self.read(name).parse().unwrap();
        let schema = include_str!("../../../schemas/run.schema.json");
        jsonschema::validate(&schema.parse().unwrap(), &record).unwrap();
        record
    }

    pub(crate) fn run(&self, job: &str) -> Outcome {
        run(&mut self.command(&[], job))
    }

    /// The collector's config, from a dry run with these variables.
    pub(crate) fn rendered(&self, variables: &[(&str, &str)]) -> Value {
        let mut command = self.command(&["--dry-run"], "true");
        let outcome = run(command.envs(variables.iter().copied())).exited(0);
        yaml_serde::from_str(&outcome.stdout).unwrap()
    }
}

impl Run {
    pub(crate) fn start(command: &mut Command) -> Self {
        let output = tempfile::tempdir().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let child = command
            .stdout(file("out"))
            .stderr(file("err"))
            .spawn()
            .unwrap();
        Self { child, output }
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    pub(crate) fn stderr(&self) -> String {
        fs::read_to_string(self.output.path().join("err")).unwrap()
    }

    pub(crate) fn finish(mut self) -> Outcome {
        wait_until("the exit", || self.child.try_wait().unwrap().is_some());
        Outcome {
            code: self.child.wait().unwrap().code(),
            stdout: fs::read_to_string(self.output.path().join("out")).unwrap(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Outcome {
    /// Also holds every run to showing no token.
    #[track_caller]
    pub(crate) fn exited(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for text in [&self.stdout, &self.stderr] {
            assert!(!text.contains(TOKEN), "{text}");
        }
        self
    }

    #[track_caller]
    pub(crate) fn said(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "no {words:?} in {}",
            self.stderr
        );
        self
    }
}

pub(crate) fn run(command: &mut Command) -> Outcome {
    Run::start(command).finish()
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed().as_secs() < 90, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Below the range that the system hands out, so that nothing takes it before it is used.
fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 10) as u16 * 1000;
    let mut ports = std::iter::repeat_with(|| first + NEXT.fetch_add(1, Ordering::Relaxed));
    // A trial listener could live on in another thread's forked child.
    let is_free = |port: &u16| std::net::TcpStream::connect(("127.0.0.1", *port)).is_err();
    ports.find(is_free).unwrap()
}

/// Serves the port that a script cannot, while the file `ready` exists, on the configured path.
fn answer_health_checks(folder: PathBuf, port: u16) {
    thread::spawn(move || {
        let mut listener = None;
        while folder.exists() {
            thread::sleep(Duration::from_millis(10));
            if !folder.join("ready").exists() {
                listener = None;
                continue;
            }
            let listener = listener.get_or_insert_with(|| {
                let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
                listener.set_nonblocking(true).unwrap();
                listener
            });
            if let Ok((stream, _)) = listener.accept() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head.first().and_then(|line| line.split(' ').nth(1));
                let status = if path.is_some_and(|path| is_configured(&folder, path)) {
                    200
                } else {
                    404
                };
                let _ = write!(&stream, "HTTP/1.1 {status} \r\nContent-Length: 0\r\n\r\n");
            }
        }
    });
}

fn is_configured(folder: &Path, path: &str) -> bool {
    let arguments = fs::read_to_string(folder.join("collector.args")).unwrap_or_default();
    let config = arguments
        .trim()
        .trim_start_matches("--config ")
        .trim_start_matches("file:");
    fs::read_to_string(config).is_ok_and(|yaml| yaml.contains(&format!("\"{path}\"")))
}

/// The status that a POST of OTLP JSON to this URL gets.
pub(crate) fn post(url: &str, token: Option<&str>, body: &str) -> u16 {
    let (host, path) = url
        .trim()
        .trim_start_matches("http://")
        .split_once('/')
        .unwrap();
    let stream = std::net::TcpStream::connect(host).unwrap();
    let token = token
        .map(|token| format!("Authorization: Bearer {token}\r\n"))
        .unwrap_or_default();
    let head = format!(
        "{token}Content-Type: application/json\r\nContent-Length: {}",
        body.len()
    );
    write!(
        &stream,
        "POST /{path} HTTP/1.1\r\nHost: {host}\r\n{head}\r\n\r\n{body}"
    )
    .unwrap();
    let status = BufReader::new(&stream).lines().next().unwrap().unwrap();
    status[9..12].parse().unwrap()
}

/// A job that leaves what it was told in `url` and `token`, and runs until `done` exists.
pub(crate) const WAITING: &str =
    "echo $TELEMETRY_JOB_TOKEN >token; echo $OTEL_EXPORTER_OTLP_TRACES_ENDPOINT >url
until [ -e done ]; do sleep 0.02; done";
