use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(allow = ["8"])]
    field: u32,
}

fn main() {}
