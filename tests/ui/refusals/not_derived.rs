use telemetry_core::Telemetry;

struct Section {
    size: u32,
}

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Section,
}

fn main() {}
