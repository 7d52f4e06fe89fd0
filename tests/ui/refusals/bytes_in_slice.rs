use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: &'static [u8],
}

fn main() {}
