use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(bucket = 8)]
    field: u32,
}

fn main() {}
