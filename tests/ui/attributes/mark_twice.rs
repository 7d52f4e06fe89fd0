use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    #[telemetry]
    field: u32,
}

fn main() {}
