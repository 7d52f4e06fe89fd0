use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry("count")]
    field: Vec<String>,
}

fn main() {}
