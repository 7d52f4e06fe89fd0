use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(bucket = [])]
    field: u32,
}

fn main() {}
