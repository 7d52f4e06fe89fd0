use std::collections::HashSet;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: HashSet<u8>,
}

fn main() {}
