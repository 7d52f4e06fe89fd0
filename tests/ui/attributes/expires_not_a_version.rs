use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(owner = "", expires = "2027-01-01")]
struct Config {
    #[telemetry(purpose, expires = 2)]
    field: u32,
}

fn main() {}
