use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(bucket = [64, 8])]
    field: u32,
}

fn main() {}
