use std::any::Any;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Box<dyn Any>,
}

fn main() {}
