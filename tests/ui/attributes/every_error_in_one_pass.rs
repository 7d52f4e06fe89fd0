use telemetry_core::Telemetry;

#[derive(Telemetry)]
#[telemetry(everything)]
struct Section {
    #[telemetry(allow, presense)]
    first: String,
    #[telemetry(skip, count)]
    second: Vec<String>,
}

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    sections: Vec<Section>,
}

fn main() {
    let _ = telemetry_core::capture(&Config { sections: vec![] });
}
