use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(allow = ["fp8", "FP8"])]
    field: String,
}

fn main() {}
