use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(with = |field| field.to_string())]
    field: u32,
}

fn main() {}
