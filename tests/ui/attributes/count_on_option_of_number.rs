use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(count)]
    field: Option<u32>,
}

fn main() {}
