//! The steps. One that has something to say prints its name, a colon and the answer.

use std::process::{Command, ExitCode};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use telemetry_core::{App, Handle, Outcome, Reporter, ReporterBuilder};
use telemetry_ops::{Catalog, Counter};
use telemetry_tests::hosts::as_reviewed;
use telemetry_tests::reporting::app::{APP, CANARY, Config, ENDING, Event, READS};
use telemetry_tests::reporting::wait_until;

use crate::process;
use crate::sinks::{self, Printing};

pub struct Script {
    builder: Option<ReporterBuilder<Config, Event>>,
    config: Config,
    reporter: Option<Reporter<Config, Event>>,
    handle: Option<Handle<Event>>,
    code: ExitCode,
}

impl Script {
    pub fn run(steps: impl Iterator<Item = String>) -> ExitCode {
        let mut script = Self {
            builder: Some(as_reviewed(APP).reporter()),
            config: Config::default(),
            reporter: None,
            handle: None,
            code: ExitCode::SUCCESS,
        };
        for step in steps {
            let (name, value) = step.split_once('=').unwrap_or((&step, ""));
            if let Some(answer) = script.answer(name, value) {
                println!("{name}: {answer}");
            } else {
                script.act(name, value);
            }
        }
        script.code
    }

    fn answer(&mut self, name: &str, value: &str) -> Option<String> {
        Some(match name {
            "status" => {
                let status = self.reporter().status();
                let state = match (status.is_on(), status.is_inspecting()) {
                    (true, false) => "on",
                    (false, false) => "off",
                    (false, true) => "inspect",
                    (true, true) => "both",
                };
                format!("{state} {:?}", status.reason())
            }
            "child-env" => {
                let variables = self.reporter().child_env(value).into_iter();
                let pairs = variables.map(|(name, value)| format!("{name}={value}"));
                pairs.collect::<Vec<_>>().join(" ")
            }
            "debug" => format!("{:?} {:?} {:?}", self.builder, self.reporter, self.handle),
            "milliseconds" => {
                let started = Instant::now();
                self.act(value, "");
                started.elapsed().as_millis().to_string()
            }
            "reads" => READS.load(Ordering::Relaxed).to_string(),
            "locked" => process::holds_a_file_lock().to_string(),
            "threads" => process::threads().to_string(),
            "heap" => process::peak_heap().to_string(),
            "handlers" => format!("{:?}", process::signal_handlers()),
            "has-provider" => rustls::crypto::CryptoProvider::get_default()
                .is_some()
                .to_string(),
            _ => return None,
        })
    }

    fn act(&mut self, name: &str, value: &str) {
        let number = || value.parse::<u32>().unwrap();
        match name {
            "declare" => {
                self.builder = Some(as_reviewed(APP.endpoint(value.to_owned().leak())).reporter())
            }
            "opt-in" => self.builder = Some(as_reviewed(APP.opt_in()).reporter()),
            "reviewed" => self.builder = Some(reviewed(APP, value).reporter()),
            "version" => {
                let app = App::new("scripted-host", value.to_owned().leak())
                    .roles(&["prefill", "decode"]);
                self.builder = Some(reviewed(app.entries(&["serve"]), "manifest.json").reporter());
            }
            "outcomes" => self.builder = Some(as_reviewed(ENDING).reporter()),
            "unreviewed" => self.builder = Some(APP.reporter()),
            "before-report" => self.build(|builder| builder.before_report(|_| panic!("{CANARY}"))),
            "start-bare" => {
                self.reporter = Some(self.builder.take().unwrap().start_without_config());
                self.handle = Some(self.reporter().handle());
            }
            "phase" => self.reporter().phase(value),
            "finish" => self.reporter().finish(Outcome::from(&value.parse::<u8>())),
            "terminate" => {
                let handle = self.handle.clone().unwrap();
                thread::spawn(move || handle.finish(Outcome::Terminated))
                    .join()
                    .unwrap();
            }
            "hook" => std::panic::set_hook(Box::new(|_| println!("hook: ran"))),
            "panic" => panic!("{CANARY}"),
            "thread-panic" => drop(thread::spawn(|| panic!("{CANARY}")).join()),
            "exit-now" => std::process::exit(number() as i32),
            "choice" => self.build(|builder| builder.user_choice(value.parse().ok())),
            "entry" => self.build(|builder| builder.entry(value)),
            "header" => {
                let (header, variable) = value.split_once(':').unwrap();
                self.build(|builder| builder.header(header, &env::var(variable).unwrap()));
            }
            "root" => self.build(|builder| builder.root_certificate(fs::read(value).unwrap())),
            "sink" => self.build(|builder| builder.sink(Printing::failing(value))),
            "batch" => self.config.batch_size = number(),
            "model" => self.config.model_path = value.into(),
            "fragile" => self.config.fragile = true,
            "start" => {
                self.reporter = Some(self.builder.take().unwrap().start(&self.config));
                self.handle = Some(self.reporter().handle());
            }
            "update" => self.reporter().update(&self.config),
            "shutdown" => self.reporter.take().unwrap().shutdown(),
            "opt-out" => self.reporter().opt_out(),
            "handle-opt-out" => self.handle.as_ref().unwrap().opt_out(),
            "record" => self.record(&Event::N(number())),
            "record-failed" => self.record(&Event::Failed {
                reason: CANARY.into(),
            }),
            "record-fragile" => self.record(&Event::Fragile(value == "panic")),
            "record-private" => self.record(&Event::Private),
            "distinct" => (0..number()).for_each(|n| self.record(&Event::N(n))),
            "wide" => (0..number()).for_each(|n| self.record(&Event::Wide { row: vec![n; 64] })),
            "flood" => self.flood(number()),
            "child" => {
                let mut child = Command::new(env::current_exe().unwrap());
                child.envs(self.reporter().child_env(value));
                assert!(child.args(["start", "status"]).status().unwrap().success());
            }
            "fork" => process::fork(1, || {
                (0..5000).for_each(|n| self.record(&Event::N(n)));
                self.reporter().update(&Config::default());
                self.reporter = None;
            }),
            "fork-opt-out" => process::fork(1, || self.reporter().opt_out()),
            "telemetry" => self.code = self.telemetry(value),
            "otlp" => export_until_told(),
            "log" => process::log_to_stderr(value.parse().unwrap()),
            "close-stderr" => process::close_stderr(),
            "fill-stderr" => process::fill_stderr(Duration::from_millis(number().into())),
            "lock-stderr" => std::mem::forget(io::stderr().lock()),
            "reopen-stderr" => process::replace_stderr(fs::File::create(value).unwrap()),
            "drop-stderr" => process::drop_stderr(),
            "lockf" => process::lock_stderrs_file(),
            "sigpipe" => process::restore_sigpipe(),
            "sigwait" => process::await_own_sigterm(),
            "file-limit" => process::limit_files(value.parse().ok()),
            "sent" => wait_until("the sink", || sinks::calls() >= number()),
            "sleep" => thread::sleep(Duration::from_millis(number().into())),
            "wait" => drop(io::stdin().read_line(&mut String::new())),
            "print" => println!("{value}"),
            "exit" => self.code = ExitCode::from(value.parse::<u8>().unwrap()),
            _ => panic!("no step is named {name}"),
        }
    }

    fn build(
        &mut self,
        change: impl FnOnce(ReporterBuilder<Config, Event>) -> ReporterBuilder<Config, Event>,
    ) {
        self.builder = self.builder.take().map(change);
    }

    fn reporter(&self) -> &Reporter<Config, Event> {
        self.reporter.as_ref().unwrap()
    }

    fn record(&self, event: &Event) {
        self.handle.as_ref().unwrap().record(event);
    }

    /// A million events from eight threads, of `distinct` kinds.
    fn flood(&self, distinct: u32) {
        thread::scope(|scope| {
            for first in 0..8 {
                let handle = self.reporter().handle();
                let numbers = first * 125_000..(first + 1) * 125_000;
                scope.spawn(move || {
                    process::give_way();
                    numbers.for_each(|n| handle.record(&Event::N(n % distinct)));
                });
            }
        });
    }

    /// The `telemetry` command, mounted without clap.
    fn telemetry(&mut self, word: &str) -> ExitCode {
        let config = || match self.config.fragile {
            true => Err("the config is broken".into()),
            false => Ok(Config::default()),
        };
        match APP.command(word) {
            Ok(command) => self.builder.take().unwrap().run(command, config),
            Err(error) => {
                eprintln!("{error:?}");
                ExitCode::from(2)
            }
        }
    }
}

fn reviewed(app: App<Config, Event>, files: &str) -> App<Config, Event> {
    let texts = files
        .split(',')
        .map(|file| &*fs::read_to_string(file).unwrap().leak());
    app.reviewed(texts.collect::<Vec<_>>().leak())
}

/// Exports a metric, as the environment says, until a line comes on stdin.
fn export_until_told() {
    static TICKS: Counter = Counter::new("ticks", "1", "Ticks.");
    static CATALOG: Catalog = Catalog::new("scripted-host").metrics(&[&TICKS]);
    let _tracing = CATALOG.start(&Default::default()).unwrap();
    TICKS.add(1);
    io::stdin().read_line(&mut String::new()).unwrap();
}
