use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(all)]
struct Section {
    field: Vec<u32>,
}

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    sections: Vec<Section>,
}

fn main() {
    let _ = telemetry_core::capture(&Config { sections: vec![] });
}
