use std::path::PathBuf;

use telemetry_core::Telemetry;

type Count = PathBuf;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Count,
}

fn main() {}
