use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(with = "str::len")]
    field: String,
}

fn main() {}
