use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: serde_json::Value,
}

fn main() {}
