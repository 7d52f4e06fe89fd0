use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(bound = "Telemetry")]
struct Config {
    field: u32,
}

fn main() {}
