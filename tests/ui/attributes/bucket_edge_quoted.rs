use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(bucket = [8, "64"])]
    field: u32,
}

fn main() {}
