use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Section {
    #[telemetry]
    size: u32,
}

#[derive(Telemetry)]
struct Config {
    #[telemetry(summary = "section")]
    field: Section,
}

fn main() {}
