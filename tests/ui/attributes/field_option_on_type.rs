use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(count)]
struct Config {
    field: u32,
}

fn main() {}
