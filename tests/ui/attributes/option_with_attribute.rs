use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(#[cfg(unix)] count)]
    field: Vec<String>,
}

fn main() {}
