use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(exhaustive)]
enum Mode {
    Graph(u32),
}

fn main() {}
