use telemetry_core::Telemetry;

#[derive(Telemetry)]
enum Mode {
    #[telemetry(presence)]
    Plugin(String),
}

fn main() {}
