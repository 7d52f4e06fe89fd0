use telemetry_core::Telemetry;

#[derive(Telemetry)]
enum Mode {
    #[telemetry(rename = "graph[]")]
    Graph(#[telemetry] u32),
}

fn main() {}
