use telemetry_core::Telemetry;

#[derive(serde::Deserialize, Telemetry)]
struct Config {
    #[serde(rename = "sizes[0]")]
    #[telemetry]
    field: u32,
}

fn main() {}
