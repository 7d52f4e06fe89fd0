use std::net::IpAddr;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: IpAddr,
}

fn main() {}
