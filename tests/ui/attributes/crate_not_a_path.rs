use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(crate = 1)]
struct Config {
    field: u32,
}

fn main() {}
