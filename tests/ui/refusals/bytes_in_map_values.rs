use std::collections::BTreeMap;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(values)]
    field: BTreeMap<u32, u8>,
}

fn main() {}
