use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(extra(cuda))]
struct Config {
    field: u32,
}

fn main() {}
