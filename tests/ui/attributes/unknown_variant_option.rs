use telemetry_core::Telemetry;

#[derive(Telemetry)]
enum Mode {
    #[telemetry(hide)]
    Eager,
}

fn main() {}
