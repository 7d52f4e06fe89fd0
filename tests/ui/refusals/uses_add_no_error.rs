use std::path::PathBuf;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Section {
    #[telemetry]
    field: PathBuf,
}

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    sections: Vec<Section>,
}

fn main() {
    let _ = telemetry_core::capture(&Config { sections: vec![] });
}
