use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(count)]
    field: String,
}

fn main() {}
