use telemetry_core::Telemetry;

#[derive(Telemetry)]
enum Method {
    Plugin {
        #[telemetry]
        field: String,
    },
}

fn main() {}
