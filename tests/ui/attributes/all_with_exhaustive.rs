use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(all, exhaustive)]
struct Config {
    field: u32,
}

fn main() {}
