use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(skip, count)]
    field: Vec<String>,
}

fn main() {}
