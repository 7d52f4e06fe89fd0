use telemetry_core::Telemetry;

type Next = Option<Box<Config>>;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Next,
}

fn main() {}
