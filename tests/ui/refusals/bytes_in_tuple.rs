use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: (u8, u8, u8, u8),
}

fn main() {}
