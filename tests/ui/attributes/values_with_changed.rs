use std::collections::HashMap;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(values, changed = HashMap::new())]
    field: HashMap<String, u32>,
}

fn main() {}
