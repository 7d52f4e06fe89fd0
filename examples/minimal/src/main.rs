//! The smallest host: it marks a field, pins its manifest, reports, and has a `telemetry` subcommand.

use std::path::PathBuf;
use std::process::ExitCode;

use telemetry_core::{App, Outcome, Telemetry};

#[derive(Telemetry)]
struct Config {
    // Not marked, so it is never read.
    model: PathBuf,
    /// How many worker threads there are.
    #[telemetry(bucket = [8, 64])]
    threads: u32,
}

const APP: App<Config> = App::new("acme-engine", env!("CARGO_PKG_VERSION"))
    .reviewed(&[include_str!("../telemetry/manifest.json")]);

fn load() -> Result<Config, Box<dyn std::error::Error>> {
    Ok(Config {
        model: "/home/me/model".into(),
        threads: std::env::var("THREADS").map_or(Ok(4), |text| text.parse())?,
    })
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    if let Some(code) = APP.reporter().run_if_asked(load) {
        return Ok(code);
    }
    let config = load()?;
    let reporter = APP.start(&config);
    println!("serving {}", config.model.display());
    reporter.finish(Outcome::Ok);
    Ok(ExitCode::SUCCESS)
}

#[test]
fn telemetry_is_reviewed() {
    telemetry_core::review::assert_current(&APP, "telemetry");
}
