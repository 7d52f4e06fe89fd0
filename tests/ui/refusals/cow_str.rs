use std::borrow::Cow;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Cow<'static, str>,
}

fn main() {}
