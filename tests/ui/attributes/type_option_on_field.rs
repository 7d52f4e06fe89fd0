use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(all)]
    field: u32,
}

fn main() {}
