use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(rename = size)]
    field: u32,
}

fn main() {}
