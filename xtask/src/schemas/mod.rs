//! The JSON Schema of each format.

mod report;

use schemars::{Schema, schema_for};
use telemetry_core::__tools::Manifest;

pub(crate) fn files() -> Vec<(String, String)> {
    let of_hosts = [
        ("config", schema_for!(report::Config)),
        ("meta", schema_for!(report::Meta)),
        ("report", schema_for!(report::Report)),
        ("manifest", schema_for!(Manifest)),
        ("signals", schema_for!(telemetry_ops::review::Signals)),
        ("tracing-config", schema_for!(telemetry_ops::TracingConfig)),
    ];
    of_hosts
        .into_iter()
        .chain(telemetry_cli::schemas())
        .map(file)
        .collect()
}

fn file((name, schema): (&str, Schema)) -> (String, String) {
    let mut schema = schema.to_value();
    // Another crate may turn on serde_json's `preserve_order`.
    schema.sort_all_objects();
    (format!("{name}.schema.json"), format!("{schema:#}\n"))
}
