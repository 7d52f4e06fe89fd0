//! What `remembering-host` declares. The samples in `frozen/v2/` and `frozen/state-v1/` are of it.

use std::time::Duration;

use telemetry_core::{App, Telemetry};

#[derive(Default, Telemetry)]
pub struct Config {
    pub model: String,
    /// Whether it runs eagerly.
    #[telemetry(survey, was = "enforce_eager")]
    pub eager: bool,
    /// The attention kernel.
    #[telemetry(survey, allow = ["flashinfer", "triton"], with = fragile)]
    pub backend: String,
}

#[derive(Telemetry)]
#[telemetry(rename_all = "snake_case")]
pub enum Event {
    /// A search.
    #[telemetry(tally)]
    Search {
        /// Whether it had a filter.
        #[telemetry(by)]
        filtered: bool,
        /// Whether it found anything.
        #[telemetry]
        succeeded: bool,
        /// How long it took.
        #[telemetry(histogram, sum)]
        latency: Duration,
        /// What it found.
        #[telemetry(sum, max)]
        hits: u64,
    },
    /// An index.
    #[telemetry(snapshot)]
    Index {
        /// Its documents.
        #[telemetry(sum)]
        documents: u64,
    },
    /// It takes much room.
    Wide {
        /// One number, many times.
        #[telemetry]
        row: Vec<u32>,
    },
}

fn fragile(backend: &String) -> String {
    assert_ne!(backend, "panic");
    backend.clone()
}

/// The app of a release that is named by its traits, such as `daily wider`.
pub fn release(traits: &str) -> App<Config, Event> {
    let version = if traits.contains("patch") {
        "1.0.1"
    } else {
        "1.0.0"
    };
    let app = App::new("scripted-host", version)
        .entries(&["serve", "check"])
        .defaults(|| Some(Config::default()))
        .phases(&["load", "serve"]);
    traits.split_whitespace().fold(app, |app, word| match word {
        "daily" => app.daily(&["telemetry", "upload"]),
        "misdirected" => app.daily(&["finish=ok"]),
        "opt-in" => app.opt_in(),
        "survey" => app.survey_by_default(),
        "wider" => app.count_panics(),
        "narrower" => app.entries(&["serve"]),
        _ => app,
    })
}
