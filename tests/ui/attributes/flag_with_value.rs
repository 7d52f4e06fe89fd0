use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(presence = true)]
    field: String,
}

fn main() {}
