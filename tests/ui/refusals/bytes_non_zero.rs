use std::num::NonZeroU8;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Vec<NonZeroU8>,
}

fn main() {}
