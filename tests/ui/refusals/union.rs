use telemetry_core::Telemetry;

union Bits {
    integer: u32,
    float: f32,
}

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Bits,
}

fn main() {}
