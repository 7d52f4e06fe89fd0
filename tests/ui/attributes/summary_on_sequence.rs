use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(summary = "sizes")]
    field: Vec<u32>,
}

fn main() {}
