use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(everything)]
struct Config {
    field: u32,
}

fn main() {}
