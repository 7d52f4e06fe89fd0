use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(presence)]
    field: u32,
}

fn main() {}
