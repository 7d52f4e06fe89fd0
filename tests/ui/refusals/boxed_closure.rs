use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Box<dyn Fn(u32) -> u32>,
}

fn main() {}
