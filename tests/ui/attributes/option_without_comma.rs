use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(count bucket = [8])]
    field: Vec<String>,
}

fn main() {}
