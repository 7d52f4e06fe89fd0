use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(with = field_bytes)]
    field: String,
}

fn field_bytes(text: &str) -> &[u8] {
    text.as_bytes()
}

fn main() {}
