use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(presense)]
    field: String,
}

fn main() {}
