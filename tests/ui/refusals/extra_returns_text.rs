use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(extra(field = |config| config.name.clone()))]
struct Config {
    name: String,
}

fn main() {}
