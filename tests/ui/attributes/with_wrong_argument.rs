use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(with = str::len)]
    field: u32,
}

fn main() {}
