use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Token(u32);

#[derive(Telemetry)]
#[telemetry(all)]
struct Config {
    field: Option<Vec<Vec<Token>>>,
}

fn main() {}
