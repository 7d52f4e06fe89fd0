use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Vec<Box<u8>>,
}

fn main() {}
