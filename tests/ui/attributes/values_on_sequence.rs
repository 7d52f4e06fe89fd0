use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(values)]
    field: Vec<u32>,
}

fn main() {}
