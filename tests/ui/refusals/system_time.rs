use std::time::SystemTime;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: SystemTime,
}

fn main() {}
