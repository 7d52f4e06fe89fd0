use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: fn(u32) -> u32,
}

fn main() {}
