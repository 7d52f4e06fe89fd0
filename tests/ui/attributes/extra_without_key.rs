use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(extra)]
struct Config {
    field: u32,
}

fn main() {}
