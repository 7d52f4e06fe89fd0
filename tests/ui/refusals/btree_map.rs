use std::collections::BTreeMap;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: BTreeMap<u32, u32>,
}

fn main() {}
