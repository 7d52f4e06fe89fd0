use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Letter(#[telemetry(with = |letter| *letter as u8)] char);

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Vec<Letter>,
}

fn main() {}
