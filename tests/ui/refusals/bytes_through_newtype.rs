use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Byte(u8);

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Vec<Byte>,
}

fn main() {}
