//! One computer, and the server that it reports to.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;
use telemetry_core::__simulation::{Computer, Process, Response};
use telemetry_core::Outcome;
use telemetry_tests::install::{Config, Event, release};
pub use telemetry_tests::install::{DAY_0, DAY_S, marks, runs, stored};

pub const ONLINE: Response = Response::Status(204);
pub const HOUR_S: i64 = 3600;

pub type Run = Process<Config, Event>;

pub struct Site {
    pub computer: Computer,
    /// The traits of the release that is installed.
    pub release: &'static str,
    server: Arc<Mutex<Server>>,
}

pub struct Server {
    pub answer: Response,
    /// Whether it stores what it does not acknowledge.
    pub stores_anyway: bool,
    /// The time and body of each request.
    pub requests: Vec<(i64, String)>,
    pub stored: Vec<String>,
    /// It refuses any request that has this in a report which it has not stored.
    pub invalid: Option<&'static str>,
    pub refused: Vec<String>,
}

impl Server {
    fn take(&mut self, body: &str, time: u64) -> Response {
        self.requests.push((time as i64 - DAY_0, body.to_owned()));
        let is_invalid = |line: &str| {
            self.invalid.is_some_and(|text| line.contains(text))
                && !self.stored.iter().any(|own| own == line)
        };
        if body.lines().any(is_invalid) {
            self.refused
                .extend((body.lines().count() == 1).then(|| body.to_owned()));
            return Response::Status(422);
        }
        if self.answer == ONLINE || self.stores_anyway {
            self.stored.extend(body.lines().map(str::to_owned));
        }
        self.answer
    }
}

/// Noon of that day, in seconds from the start of day 0.
pub fn noon(day: i64) -> i64 {
    day * DAY_S + DAY_S / 2
}

pub fn unix(seconds: i64) -> u64 {
    (DAY_0 + seconds) as u64
}

pub fn config(backend: &str) -> Config {
    Config {
        model: "CANARY".into(),
        eager: true,
        backend: backend.into(),
    }
}

pub fn search(hits: u64) -> Event {
    Event::Search {
        filtered: false,
        succeeded: hits > 0,
        latency: std::time::Duration::from_millis(250 * hits),
        hits,
    }
}

impl Site {
    /// With no folder so far, at noon of day 0.
    pub fn new(release: &'static str, seed: u64) -> Self {
        let server = Arc::new(Mutex::new(Server {
            answer: ONLINE,
            stores_anyway: false,
            requests: Vec::new(),
            stored: Vec::new(),
            invalid: None,
            refused: Vec::new(),
        }));
        let far_end = Arc::clone(&server);
        let network = Arc::new(move |body: &str, time| far_end.lock().unwrap().take(body, time));
        Self {
            computer: Computer::new(seed, unix(noon(0)), network),
            release,
            server,
        }
    }

    /// With a folder that was made the day before, by a run that the server has forgotten.
    pub fn installed(release: &'static str) -> Self {
        let site = Self::new(release, 1);
        site.at(noon(-1)).run();
        site.upload();
        site.received();
        site.at(noon(0));
        site
    }

    pub fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().unwrap()
    }

    pub fn at(&self, seconds: i64) -> &Self {
        self.computer.set_clock(unix(seconds));
        self
    }

    pub fn start_with(&self, config: &Config) -> Run {
        let builder = release(self.release).reporter().entry("serve");
        self.computer.start(builder, config, None, None)
    }

    pub fn start(&self) -> Run {
        self.start_with(&config("triton"))
    }

    /// A run that succeeds at once. Says whether its exit waited.
    pub fn run(&self) -> bool {
        end(self.start(), Outcome::Ok)
    }

    pub fn upload(&self) -> bool {
        self.computer.upload(&release(self.release))
    }

    /// What a receiver would have stored since the last call.
    #[track_caller]
    pub fn received(&self) -> Vec<Value> {
        let mut server = self.server();
        server.requests.clear();
        stored(
            std::mem::take(&mut server.stored)
                .iter()
                .map(String::as_str),
        )
    }

    /// The names of the folder's files that start so.
    pub fn files(&self, start: &str) -> Vec<String> {
        let names = self.computer.files().into_keys();
        names.filter(|name| name.starts_with(start)).collect()
    }
}

pub fn end(mut run: Run, outcome: Outcome) -> bool {
    run.finish(outcome);
    run.exit()
}

/// The sum of the searches' `hits`.
pub fn hits(reports: &[Value]) -> u64 {
    let tallies = reports
        .iter()
        .flat_map(|report| report["tallies"].as_array().unwrap());
    tallies
        .filter_map(|tally| tally["fields"]["hits.sum"].as_u64())
        .sum()
}

/// Each report's kind and its minute within its day, as in `start@720`.
pub fn timeline(reports: &[Value]) -> String {
    let one = |report: &Value| {
        let minute = report["time"].as_i64().unwrap() % DAY_S / 60;
        format!("{}@{minute}", report["kind"].as_str().unwrap())
    };
    Vec::from_iter(reports.iter().map(one)).join(" ")
}
