use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(presence, count)]
    field: Vec<String>,
}

fn main() {}
