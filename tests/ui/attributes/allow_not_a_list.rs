use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(allow = "fp8")]
    field: String,
}

fn main() {}
