use telemetry_core::{App, Telemetry};

#[derive(Telemetry)]
struct Config;

const APP: App<Config, Config> = App::new("acme", "1.0.0");

fn main() {
    println!("{APP:?}");
}
