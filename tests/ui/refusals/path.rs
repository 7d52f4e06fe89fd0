use std::path::Path;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: &'static Path,
}

fn main() {}
