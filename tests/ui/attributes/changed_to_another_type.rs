use std::net::SocketAddr;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry(changed = 8000)]
    field: SocketAddr,
}

fn main() {}
