use std::num::NonZeroU128;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: NonZeroU128,
}

fn main() {}
