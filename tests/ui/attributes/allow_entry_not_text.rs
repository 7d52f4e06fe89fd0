use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(allow = ["fp8", 16])]
    field: String,
}

fn main() {}
