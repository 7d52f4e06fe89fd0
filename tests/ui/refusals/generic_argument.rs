use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Section<T> {
    #[telemetry]
    inner: T,
}

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Section<String>,
}

fn main() {}
