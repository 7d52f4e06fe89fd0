use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(rename_all = "snake-case")]
struct Config {
    field: u32,
}

fn main() {}
