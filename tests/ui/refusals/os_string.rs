use std::ffi::OsString;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: OsString,
}

fn main() {}
