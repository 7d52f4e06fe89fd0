use telemetry_core::Telemetry;

#[derive(serde::Deserialize, Telemetry)]
struct Lora {}

#[derive(serde::Deserialize, Telemetry)]
struct Config {
    #[serde(flatten)]
    #[telemetry(summary = "lora")]
    field: Option<Lora>,
}

fn main() {}
