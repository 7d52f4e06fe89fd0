use std::path::PathBuf;
use std::sync::Arc;

use telemetry_core::Telemetry;

#[derive(Telemetry)]
struct Config {
    #[telemetry]
    field: Option<Arc<Vec<Option<PathBuf>>>>,
}

fn main() {}
