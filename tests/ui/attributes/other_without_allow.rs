use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(other = "other")]
    field: String,
}

fn main() {}
