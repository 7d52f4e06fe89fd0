use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Name(/* field */ String);

fn main() {}
