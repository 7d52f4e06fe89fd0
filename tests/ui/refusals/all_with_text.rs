use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(all)]
struct Config {
    field: String,
}

fn main() {}
