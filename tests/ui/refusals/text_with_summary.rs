use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(summary = "name")]
    field: String,
}

fn main() {}
