use std::path::PathBuf;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: PathBuf,
}

fn main() {}
