use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Size(#[telemetry(rename = "bytes")] u32);

fn main() {}
