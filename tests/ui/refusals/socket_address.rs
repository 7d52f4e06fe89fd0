use std::net::SocketAddr;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: SocketAddr,
}

fn main() {}
