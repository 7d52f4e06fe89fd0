use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(allow)]
    field: String,
}

fn main() {}
