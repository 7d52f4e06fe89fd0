use telemetry_core::Telemetry;

struct Name(String);

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Name,
}

fn main() {}
