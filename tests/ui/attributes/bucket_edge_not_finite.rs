use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(bucket = [f64::NAN])]
    field: f64,
}

fn main() {}
