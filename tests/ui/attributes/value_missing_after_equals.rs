use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(changed =)]
    field: u32,
}

fn main() {}
