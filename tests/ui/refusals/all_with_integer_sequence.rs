use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(all)]
struct Config {
    field: Vec<u32>,
}

fn main() {}
