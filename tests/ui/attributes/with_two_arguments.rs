use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(with = |one, other| one + other)]
    field: u32,
}

fn main() {}
