//! The tables, and the statement that fills them.

use telemetry_format::report::{Form, Key, MetaKey, Report};

use super::columns::SqlColumn;
use super::literal::{literal, strings};
use telemetry_format::check::Checker;

/// How one of a report's own keys is stored.
struct Stored {
    /// The key's type in the file.
    source: &'static str,
    /// The name, type and value in the load of each of its columns.
    columns: Vec<[String; 3]>,
}

/// `None` for a key that has the same value in all the reports of a manifest.
fn stored(key: &Key) -> Option<Stored> {
    let name = key.name;
    let column = |name: &str, kind: &str, value: &str| [name, kind, value].map(str::to_owned);
    let plain = |source, kind| (source, vec![column(name, kind, name)]);
    let of_events =
        |name, kind, value| column(name, kind, &format!("arrayMap(e -> {value}, events)"));
    let (source, columns) = match key.form {
        Form::FormatVersion | Form::One | Form::ConfigDigest => return None,
        // The reports of other manifests lack an addition.
        Form::Word(_) if key.is_addition => {
            plain("Nullable(String)", "LowCardinality(Nullable(String))")
        }
        Form::Flag if key.is_addition => plain("Nullable(Bool)", "Nullable(Bool)"),
        Form::Count if key.is_addition => plain("Nullable(UInt64)", "Nullable(UInt64)"),
        Form::U32 if key.is_addition => plain("Nullable(UInt32)", "Nullable(UInt32)"),
        Form::Marks => plain("String", "String"),
        Form::Tallies | Form::Runs | Form::CountedSites => plain("Array(String)", "Array(String)"),
        Form::Word(_) | Form::Name(_) | Form::Digest(_) | Form::Version => {
            plain("String", "LowCardinality(String)")
        }
        Form::OneOf(_) | Form::Declared => {
            plain("Nullable(String)", "LowCardinality(Nullable(String))")
        }
        Form::Flag => plain("Bool", "Bool"),
        Form::U32 => plain("UInt32", "UInt32"),
        Form::Count => plain("UInt64", "UInt64"),
        Form::Minute => plain("UInt32", "DateTime('UTC')"),
        Form::Id => plain("String", "FixedString(32)"),
        // An array cannot be NULL, and an empty one is an answer too.
        Form::ConfigKeys if key.is_addition => (
            "String",
            vec![
                column(
                    name,
                    "Array(LowCardinality(String))",
                    &format!("JSONExtract({name}, 'Array(String)')"),
                ),
                column(&format!("has_{name}"), "Bool", &format!("{name} != ''")),
            ],
        ),
        Form::ConfigKeys | Form::Words(_) | Form::Sites => {
            plain("Array(String)", "Array(LowCardinality(String))")
        }
        Form::Config | Form::Features | Form::System => ("String", Vec::new()),
        Form::Events => (
            "Array(String)",
            vec![
                of_events(
                    "event_names",
                    "Array(LowCardinality(String))",
                    "JSONExtractString(e, 'name')",
                ),
                of_events(
                    "event_fields",
                    "Array(Map(String, String))",
                    "CAST(JSONExtractKeysAndValuesRaw(e, 'fields'), 'Map(String, String)')",
                ),
                of_events(
                    "event_counts",
                    "Array(UInt64)",
                    "JSONExtractUInt(e, 'count')",
                ),
            ],
        ),
        Form::Meta => {
            // The rest of it follows from the manifest and the config.
            use MetaKey::{
                capture_succeeded, excluded_keys, payload_truncated, sequence_truncated,
            };
            let keys = [
                excluded_keys,
                capture_succeeded,
                payload_truncated,
                sequence_truncated,
            ];
            let of_meta = keys.into_iter().filter_map(|key| {
                let Stored { source, columns } = stored(key.key())?;
                let [name, kind, _] = columns.first()?;
                Some(column(
                    name,
                    kind,
                    &format!("JSONExtract(meta, '{name}', '{source}')"),
                ))
            });
            (
                "String",
                [column("has_config", "Bool", "meta != ''")]
                    .into_iter()
                    .chain(of_meta)
                    .collect(),
            )
        }
    };
    Some(Stored { source, columns })
}

fn own_columns(keys: impl Iterator<Item = &'static Key>) -> impl Iterator<Item = [String; 3]> {
    keys.filter_map(stored).flat_map(|stored| stored.columns)
}

const SECTIONS: [&str; 3] = ["config", "features", "system"];

const ANSWER: &str = "session FixedString(32), time DateTime('UTC'), app LowCardinality(String),
    survey_digest LowCardinality(String), question LowCardinality(String), answer LowCardinality(String)";

/// Their digests.
fn surveys(checker: &Checker) -> Vec<&String> {
    let manifests = checker.manifests.iter();
    manifests
        .filter_map(|rules| Some(&rules.manifest.survey.as_ref()?.survey_digest))
        .collect()
}

/// This statement reads the files once more, since a statement fills only one table.
fn load_answers(surveys: &[&String], files: &str) -> String {
    format!(
        "
INSERT INTO survey
SELECT session, time, app, survey_digest, question, answer
FROM file({}, JSONEachRow, '
    kind String, session String, time UInt32, app String, survey_digest String, question String, answer String')
WHERE kind = 'survey' AND NOT throwIf(
    kind = 'survey' AND NOT has({}, survey_digest),
    'An answer names an unknown survey; add its manifest with --manifest')
SETTINGS distributed_foreground_insert = 1;
",
        literal(files),
        strings(surveys),
    )
}

/// The clause that runs a statement on each server, if there is a cluster.
pub(super) fn on(cluster: Option<&str>) -> String {
    cluster
        .map(|name| format!(" ON CLUSTER {}", literal(name)))
        .unwrap_or_default()
}

/// The clause that keeps a query from a replica that has fallen behind since the load.
pub(super) fn fresh(cluster: Option<&str>) -> &'static str {
    cluster.map_or("", |_| "\n    SETTINGS max_replica_delay_for_distributed_queries = 1, fallback_to_stale_replicas_for_distributed_queries = 0")
}

pub(super) fn create(columns: &[SqlColumn], checker: &Checker, cluster: Option<&str>) -> String {
    let (on, cluster) = (on(cluster), cluster.map(literal));
    let table = |name: &str, columns: &str, keys: &str| {
        match &cluster {
        None => format!("CREATE TABLE IF NOT EXISTS {name} (\n    {columns}\n) ENGINE = ReplacingMergeTree\n{keys};\n\n"),
        Some(cluster) => format!(
            "CREATE TABLE IF NOT EXISTS {name}_local{on} (
    {columns}
) ENGINE = ReplicatedReplacingMergeTree('/clickhouse/tables/{{shard}}/{{database}}/{name}_local', '{{replica}}')
{keys};

CREATE TABLE IF NOT EXISTS {name}{on} AS {name}_local
ENGINE = Distributed({cluster}, currentDatabase(), {name}_local, cityHash64(session));

"
        ),
    }
    };
    let fixed = list(
        own_columns(Report::KEYS.iter().filter(|key| !key.is_addition))
            .map(|[name, kind, _]| format!("{name} {kind}")),
    );
    let fixed = fixed
        + ",
    present Array(LowCardinality(String)) COMMENT 'The key columns that the report has.',
    nulls Array(LowCardinality(String)) COMMENT 'Those of them that it has as null.'";
    let mut out =
        "-- One row for each report. Repeats of a session and seq merge into one.\n".to_owned();
    out += &table(
        "reports",
        &fixed,
        "PARTITION BY toYear(time)\nORDER BY (session, seq)",
    );
    if !surveys(checker).is_empty() {
        out += "-- One row for each answer to the survey. Some are false on purpose.\n";
        out += &table("survey", ANSWER, "ORDER BY session");
    }
    let tables = cluster.iter().map(|_| "reports_local").chain(["reports"]);
    let additions = own_columns(Report::KEYS.iter().filter(|key| key.is_addition));
    let definitions = additions
        .map(|[name, kind, _]| format!("{name} {kind}"))
        .chain(columns.iter().map(SqlColumn::definition));
    let added =
        list(definitions.map(|definition| format!("ADD COLUMN IF NOT EXISTS {definition}")));
    for (position, table) in tables.enumerate() {
        let order = match position {
            0 => ",\n    MODIFY ORDER BY (session, seq, is_lost)",
            _ => "",
        };
        out += &format!(
            "-- A column for each key. Run this again with a new manifest.
ALTER TABLE {table}{on}
    {added},
    ADD COLUMN IF NOT EXISTS is_lost Bool COMMENT 'Keeps a false loss from replacing the real stop.'{order};

"
        );
    }
    out
}

pub(super) fn load(
    columns: &[SqlColumn],
    checker: &Checker,
    files: &str,
    cluster: Option<&str>,
) -> String {
    let manifests = &checker.manifests;
    let source = |column: &SqlColumn| column.source(manifests.len());
    let names = own_columns(Report::KEYS.iter())
        .map(|[name, ..]| name)
        .chain(["is_lost", "present", "nulls"].map(str::to_owned))
        .chain(columns.iter().map(|column| format!("`{}`", column.name)));
    let values = own_columns(Report::KEYS.iter())
        .map(|[.., value]| value)
        .chain(["ifNull(outcome, '') = 'lost'".to_owned()])
        .chain(
            ["!= ''", "= 'null'"]
                .map(|test| format!("arrayFilter((name, json) -> json {test}, names, cells)")),
        )
        .chain(
            columns
                .iter()
                .zip(1..)
                .map(|(column, position)| column.parse(&format!("cells[{position}]"))),
        );
    let maps = SECTIONS.map(|section| {
        format!(
            "CAST(JSONExtractKeysAndValuesRaw({section}), 'Map(String, String)') AS {section}_json"
        )
    });
    let digests: Vec<String> = manifests
        .iter()
        .map(|rules| literal(&rules.manifest.digest))
        .collect();
    let surveys = surveys(checker);
    let (is_report, answers) = match surveys.is_empty() {
        true => ("", String::new()),
        false => ("kind != 'survey' AND ", load_answers(&surveys, files)),
    };
    let tables = ["reports"]
        .into_iter()
        .chain(surveys.first().map(|_| "survey"));
    let sync = |table| {
        format!(
            "\n-- Waits until every replica has the rows.\nSYSTEM SYNC REPLICA{} {table}_local;\n",
            on(cluster)
        )
    };
    let syncs = String::from_iter(tables.filter(|_| cluster.is_some()).map(sync));
    format!(
        "-- Loads the receiver's files. Loading one twice changes no answer.
INSERT INTO reports (
    {names}
)
WITH
    {maps},
    [{key_names}] AS names,
    [{cells}] AS cells
SELECT
    {values}
FROM file({files}, JSONEachRow, '
    {structure}')
WHERE {is_report}NOT throwIf(
    {is_report}manifest_digest NOT IN ({digests}),
    'A report names an unknown manifest; add it with --manifest')
SETTINGS input_format_json_read_objects_as_strings = 1, input_format_json_read_arrays_as_strings = 1,
    distributed_foreground_insert = 1,
    -- A sender chooses its `time`, which may be in any of 137 years.
    max_partitions_per_insert_block = 137;
{answers}{syncs}",
        names = list(names),
        maps = list(maps.into_iter()),
        key_names = list(columns.iter().map(|column| format!("'{}'", column.name))),
        cells = list(columns.iter().map(source)),
        values = list(values),
        files = literal(files),
        structure = list(Report::KEYS.iter().filter_map(|key| Some(format!(
            "{} {}",
            key.name,
            stored(key)?.source
        )))),
        digests = digests.join(", "),
    )
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",\n    ")
}
