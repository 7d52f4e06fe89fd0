use std::collections::HashMap;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: HashMap<String, u32>,
}

fn main() {}
