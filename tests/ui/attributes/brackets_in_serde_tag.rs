use telemetry_core::Telemetry;

#[derive(serde::Deserialize, Telemetry)]
#[serde(tag = "mode[]")]
enum Mode {
    Eager,
}

fn main() {}
