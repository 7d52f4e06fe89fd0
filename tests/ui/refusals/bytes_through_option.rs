use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Vec<Option<u8>>,
}

fn main() {}
