use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(bucket = [1])]
    field: bool,
}

fn main() {}
