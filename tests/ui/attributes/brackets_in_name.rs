use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(rename = "sizes[]")]
    field: u32,
}

fn main() {}
