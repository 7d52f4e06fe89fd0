//! An app, and the reports of its installs.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use telemetry_core::__simulation::{Computer, Response};
use telemetry_core::{App, Outcome, Telemetry};

pub(crate) const DAY: u64 = 86_400;
pub(crate) const WEEK: u64 = 7 * DAY;
/// 2026-03-02, the first day of 2026-W10.
pub(crate) const MONDAY: u64 = 1_772_409_600;
pub(crate) const MARKUP: &str = "<script>alert(1)</script>";
pub(crate) const PARSERS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

#[derive(Clone, Default, Telemetry)]
#[telemetry(all)]
pub(crate) struct Config {
    /// The <b>kernel</b>.
    #[telemetry(allow = ["flash", "triton", MARKUP], summary = "attention")]
    pub(crate) backend: &'static str,
    pub(crate) eager: bool,
    pub(crate) gpus: u32,
    #[telemetry(allow = ["a", "b", "c", "d", "e", "f", "g", "h"])]
    pub(crate) parsers: Vec<&'static str>,
}

pub(crate) const APP: App<Config> = App::new("acme", "1.0.0");

pub(crate) fn config(backend: &'static str) -> Config {
    Config {
        backend,
        ..Config::default()
    }
}

/// A folder that is old enough to set marks, and whose clock stands at [`MONDAY`].
pub(crate) struct Install {
    computer: Computer,
    received: Arc<Mutex<Vec<Value>>>,
}

impl Install {
    pub(crate) fn new() -> Self {
        let received = Arc::new(Mutex::new(Vec::new()));
        let server = Arc::clone(&received);
        let network = move |body: &str, _| {
            let reports = body.lines().map(|line| serde_json::from_str(line).unwrap());
            server.lock().unwrap().extend(reports);
            Response::Status(204)
        };
        let computer = Computer::new(1, MONDAY - WEEK, Arc::new(network));
        let this = Self { computer, received };
        this.run(APP, &Config::default());
        this.computer.set_clock(MONDAY);
        this.take();
        this
    }

    /// A session of an hour.
    pub(crate) fn run<C: Telemetry>(&self, app: App<C>, config: &C) -> &Self {
        let mut process = self.computer.start(app.reporter(), config, None, None);
        process.run_until(self.computer.now() + 3600);
        process.finish(Outcome::Ok);
        process.exit();
        assert!(self.computer.upload(&app));
        self
    }

    /// What it has sent since the last call.
    pub(crate) fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.received.lock().unwrap())
    }
}

/// The one report with marks of an install that runs once in 2026-W10.
pub(crate) fn marked<C: Telemetry>(app: App<C>, config: &C) -> Value {
    Install::new().run(app, config).take().remove(0)
}

/// The report as so many other installs would send it, so many weeks later.
pub(crate) fn copies(report: &Value, installs: usize, weeks: u64) -> String {
    let mut report = report.clone();
    report["time"] = json!(report["time"].as_u64().unwrap() + weeks * WEEK);
    report["session"] = json!("SESSION");
    let line = format!("{report}\n");
    let copy = |_| line.replace("SESSION", &format!("{:032x}", fastrand::u128(..)));
    (0..installs).map(copy).collect()
}

pub(crate) fn lines(reports: &[Value]) -> String {
    reports.iter().map(|report| format!("{report}\n")).collect()
}
