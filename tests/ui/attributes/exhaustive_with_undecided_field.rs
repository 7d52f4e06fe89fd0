use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(exhaustive)]
struct Config {
    field: u32,
}

fn main() {}
