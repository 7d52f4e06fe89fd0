//! The JSON Schema of each format.

mod report;

use schemars::JsonSchema;
use telemetry_core::__tools::Manifest;

pub(crate) fn files() -> Vec<(String, String)> {
    vec![
        file::<report::Config>("config"),
        file::<report::Meta>("meta"),
        file::<report::Report>("report"),
        file::<Manifest>("manifest"),
    ]
}

fn file<T: JsonSchema>(name: &str) -> (String, String) {
    let mut schema = schemars::schema_for!(T).to_value();
    // Another crate may turn on serde_json's `preserve_order`.
    schema.sort_all_objects();
    (format!("{name}.schema.json"), format!("{schema:#}\n"))
}
