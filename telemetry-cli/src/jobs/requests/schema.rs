//! The JSON Schemas of what `telemetry requests` reads and prints.

use schemars::{JsonSchema, Schema, json_schema, schema_for};
use serde_json::{Map, Value, json};
use telemetry_ops::requests::__contract::{
    COLUMNS, Column, ColumnType, EARLIEST_ARRIVAL, LONGEST_DURATION, OUTCOMES, Presence, VERSION,
};
use telemetry_ops::requests::Outcome;

/// The `<stem>.meta.json` beside a JSON Lines file of request rows.
#[derive(JsonSchema)]
#[schemars(rename = "RequestMeta")]
#[expect(dead_code, reason = "`rules` reads a meta, so as to name each fault")]
struct Meta {
    /// The version of the contract.
    #[schemars(extend("const" = VERSION))]
    schema_version: u64,
    /// The rows in the file. Until it is closed, there may be more.
    rows_written: u64,
    /// The rows that the engine had, and could not write.
    rows_dropped: u64,
    /// 1 after a clean shutdown, else 0.
    #[schemars(range(max = 1))]
    closed: u64,
    /// The id of the `telemetry run` that the engine ran under. It is absent outside a job.
    run_id: Option<String>,
}

pub(crate) fn schemas() -> Vec<(&'static str, Schema)> {
    vec![
        ("request-row", row()),
        ("request-meta", schema_for!(Meta)),
        ("request-client-row", schema_for!(super::client::Row)),
        ("requests-check", schema_for!(super::check::RequestsCheck)),
        (
            "requests-summary",
            schema_for!(super::summary::RequestsSummary),
        ),
    ]
}

/// The rules that span columns are beyond a schema.
fn row() -> Schema {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for column in &COLUMNS {
        let kind = match column.kind {
            ColumnType::Integer => "integer",
            ColumnType::Number | ColumnType::Duration => "number",
            ColumnType::Text => "string",
        };
        let kind = match column.presence {
            Presence::Required => json!(kind),
            Presence::Nullable | Presence::Optional => json!([kind, "null"]),
        };
        let mut property = json!({ "description": column.meaning, "type": kind });
        if column.kind == ColumnType::Duration {
            property["minimum"] = json!(0);
            property["maximum"] = json!(LONGEST_DURATION);
        }
        properties.insert(column.name.to_owned(), property);
        required.extend((column.presence != Presence::Optional).then_some(column.name));
    }
    let mut properties = Value::Object(properties);
    let states = OUTCOMES.map(Outcome::as_str);
    for (column, keyword, value) in [
        (Column::SchemaVersion, "const", json!(VERSION)),
        (Column::TraceId, "minLength", json!(1)),
        (Column::ArrivalTs, "minimum", json!(EARLIEST_ARRIVAL)),
        (Column::TerminalState, "enum", json!(states)),
        (Column::PromptTokens, "minimum", json!(0)),
        (Column::TokensOut, "minimum", json!(0)),
        (Column::CacheHitTokens, "minimum", json!(0)),
        (Column::KvFreeFrac, "minimum", json!(0)),
        (Column::KvFreeFrac, "maximum", json!(1)),
    ] {
        properties[column.name()][keyword] = value;
    }
    json_schema!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "RequestRow",
        "description": "One line of a file of request rows. Other columns are allowed.",
        "type": "object",
        "properties": properties,
        "required": required,
    })
}
