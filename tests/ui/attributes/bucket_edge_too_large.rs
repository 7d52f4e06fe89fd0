use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(bucket = [u128::MAX])]
    field: u128,
}

fn main() {}
