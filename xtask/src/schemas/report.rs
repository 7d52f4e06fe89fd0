//! Describes what a host writes. The host writes it without serde, so these types exist for their
//! schemas alone, and the tests validate real captures and reports against those.

#![expect(dead_code, reason = "the fields are read by schemars only")]

use std::collections::BTreeMap;

use schemars::JsonSchema;

/// The marked fields of a value, as one flat object with dotted keys. The manifest lists the keys.
#[derive(JsonSchema)]
pub(super) struct Config(BTreeMap<String, Cell>);

/// The value of a key. A string is an allowed value from the manifest, or the digits of an integer
/// past 2^53 - 1.
#[derive(JsonSchema)]
#[serde(untagged)]
enum Cell {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    Array(#[schemars(length(max = 256))] Vec<Cell>),
}

/// SHA-256, in lower-case hex.
#[derive(JsonSchema)]
#[schemars(inline)]
struct Digest(#[schemars(pattern("^[0-9a-f]{64}$"))] String);

/// 128 bits, in lower-case hex.
#[derive(JsonSchema)]
#[schemars(inline)]
struct Id(#[schemars(pattern("^[0-9a-f]{32}$"))] String);

/// Facts about one capture.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Meta {
    /// The version of the capture format.
    #[schemars(extend("const" = 1))]
    capture_version: u8,
    /// The version of the rules that decide what a field becomes.
    #[schemars(extend("const" = 1))]
    field_policy_version: u8,
    /// The root type's name, without module path or generics.
    args_class: String,
    /// Where the values came from.
    #[schemars(extend("const" = "typed_config"))]
    source: String,
    /// Of the config JSON's bytes.
    config_digest: Digest,
    /// Of the type's field table.
    schema_digest: Digest,
    /// Keys in the field table.
    capturable_field_count: u32,
    /// Keys in the config.
    captured_field_count: u32,
    /// Keys that the sanitizer dropped.
    excluded_field_count: u32,
    /// Those keys, sorted.
    excluded_keys: Vec<String>,
    /// Whether there are any.
    unsafe_excluded: bool,
    /// Whether a reported sequence was cut to 256 items.
    sequence_truncated: bool,
    /// Whether values were dropped to keep the config within 64 KiB.
    payload_truncated: bool,
    /// False if the host's code panicked or two fields share a key.
    capture_succeeded: bool,
}

/// One usage report: the body of one POST, or one line of a file.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("dependentRequired" = {
    "config": ["meta", "features", "system"],
    "meta": ["config"],
    "features": ["config"],
    "system": ["config"],
}))]
pub(super) struct Report {
    /// The version of this format.
    #[schemars(extend("const" = 1))]
    report_version: u8,
    kind: Kind,
    /// The report's number within its session, from 0. A repeat has the same one.
    seq: u64,
    /// The app's name.
    app: String,
    /// The app's semantic version.
    #[schemars(length(max = 64))]
    version: String,
    /// Of the manifest that lists what this report can hold.
    manifest_digest: Digest,
    /// Random, and new for each reporter.
    session: Id,
    /// Shared by the processes that were launched together.
    deployment: Id,
    /// One of the manifest's roles.
    role: Name,
    /// One of the manifest's entries.
    entry: Name,
    /// Unix seconds, rounded down to the minute.
    #[schemars(extend("multipleOf" = 60))]
    time: u64,
    /// Whole seconds since the reporter started.
    uptime_s: u64,
    /// In the start report, and again while none has been delivered or after it changed.
    #[schemars(with = "Config")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    config: Option<Config>,
    #[schemars(with = "Meta")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    meta: Option<Meta>,
    /// The values of the manifest's summaries.
    #[schemars(with = "Config")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    features: Option<Config>,
    /// Facts about the machine.
    #[schemars(with = "Config")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    system: Option<Config>,
    /// The events since the last report.
    #[schemars(length(max = 1000))]
    events: Vec<Event>,
    /// Events lost to the bounds or to a failed report.
    events_dropped: u64,
}

#[derive(JsonSchema)]
#[schemars(inline)]
struct Name(Option<String>);

/// When in its session a report was made.
#[derive(JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Start,
    Heartbeat,
    Stop,
}

/// Equal events, counted.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
struct Event {
    /// One of the manifest's events.
    name: String,
    fields: Config,
    /// How often it happened.
    #[schemars(range(min = 1))]
    count: u64,
}
