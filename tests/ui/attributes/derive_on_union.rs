use telemetry_core::Telemetry;

#[derive(Telemetry)]
union Bits {
    integer: u32,
    float: f32,
}

fn main() {}
