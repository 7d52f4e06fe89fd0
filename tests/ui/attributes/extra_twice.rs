use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(extra(cuda = |_| true, cuda = |_| false))]
struct Config {
    field: u32,
}

fn main() {}
