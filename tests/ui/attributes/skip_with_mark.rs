use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    #[telemetry(skip)]
    field: u32,
}

fn main() {}
