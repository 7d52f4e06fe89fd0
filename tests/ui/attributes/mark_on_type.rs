use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry]
struct Config {
    field: u32,
}

fn main() {}
