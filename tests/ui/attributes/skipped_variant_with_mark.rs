use telemetry_core::Telemetry;

#[derive(Telemetry)]
enum Mode {
    #[telemetry(skip)]
    Graph(#[telemetry] u32),
}

fn main() {}
