use telemetry_core::Telemetry;

#[derive(Telemetry)]
enum Mode {
    #[telemetry(skip, rename = "eager")]
    Eager,
}

fn main() {}
