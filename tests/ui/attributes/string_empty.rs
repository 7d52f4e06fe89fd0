use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(summary = "")]
    field: u32,
}

fn main() {}
