use telemetry_core::Telemetry;

#[derive(Telemetry)]
enum Mode {
    #[telemetry]
    Eager,
}

fn main() {}
