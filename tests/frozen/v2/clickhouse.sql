-- One row for each report. Repeats of a session and seq merge into one.
CREATE TABLE IF NOT EXISTS reports (
    kind LowCardinality(String),
    seq UInt32,
    app LowCardinality(String),
    version LowCardinality(String),
    manifest_digest LowCardinality(String),
    session FixedString(32),
    deployment FixedString(32),
    role LowCardinality(Nullable(String)),
    entry LowCardinality(Nullable(String)),
    time DateTime('UTC'),
    uptime_s UInt32,
    has_config Bool,
    excluded_keys Array(LowCardinality(String)),
    capture_succeeded Bool,
    payload_truncated Bool,
    sequence_truncated Bool,
    event_names Array(LowCardinality(String)),
    event_fields Array(Map(String, String)),
    event_counts Array(UInt64),
    events_dropped UInt64,
    present Array(LowCardinality(String)) COMMENT 'The key columns that the report has.',
    nulls Array(LowCardinality(String)) COMMENT 'Those of them that it has as null.'
) ENGINE = ReplacingMergeTree
PARTITION BY toYear(time)
ORDER BY (session, seq);

-- One row for each answer to the survey. Some are false on purpose.
CREATE TABLE IF NOT EXISTS survey (
    session FixedString(32), time DateTime('UTC'), app LowCardinality(String),
    survey_digest LowCardinality(String), question LowCardinality(String), answer LowCardinality(String)
) ENGINE = ReplacingMergeTree
ORDER BY session;

-- A column for each key. Run this again with a new manifest.
ALTER TABLE reports
    ADD COLUMN IF NOT EXISTS overridden Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS has_overridden Bool,
    ADD COLUMN IF NOT EXISTS tallies Array(String),
    ADD COLUMN IF NOT EXISTS outcome LowCardinality(Nullable(String)),
    ADD COLUMN IF NOT EXISTS phase LowCardinality(Nullable(String)),
    ADD COLUMN IF NOT EXISTS panics Nullable(UInt64),
    ADD COLUMN IF NOT EXISTS remembered Nullable(Bool),
    ADD COLUMN IF NOT EXISTS first Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS age LowCardinality(Nullable(String)),
    ADD COLUMN IF NOT EXISTS runs Array(String),
    ADD COLUMN IF NOT EXISTS `config/backend` LowCardinality(Nullable(String)) COMMENT 'The attention kernel.',
    ADD COLUMN IF NOT EXISTS `config/eager` Nullable(Bool) COMMENT 'Whether it runs eagerly.',
    ADD COLUMN IF NOT EXISTS `system/arch` LowCardinality(Nullable(String)) COMMENT 'The processor\'s architecture.',
    ADD COLUMN IF NOT EXISTS `system/container` Nullable(Bool) COMMENT 'Whether the process runs in a container.',
    ADD COLUMN IF NOT EXISTS `system/cpus` LowCardinality(Nullable(String)) COMMENT 'CPUs that the process may use, within its container\'s limit.',
    ADD COLUMN IF NOT EXISTS `system/memory_gib` LowCardinality(Nullable(String)) COMMENT 'Memory in GiB, within the container\'s limit. Read on Linux only.',
    ADD COLUMN IF NOT EXISTS `system/os` LowCardinality(Nullable(String)) COMMENT 'The operating system.';

-- What each report's tallies hold, and each session's latest snapshots. `measure` is values,
-- histogram, sum or max. `value` is a value, a bucket, the sum or the maximum, as JSON.
CREATE OR REPLACE VIEW tally_values AS
WITH
    field -> transform(concat(place, '/', field), ['71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2index/documents.sum', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/filtered', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/hits.max', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/hits.sum', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/latency', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/latency.sum', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/succeeded', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80index/documents.sum', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/filtered', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/hits.max', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/hits.sum', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/latency', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/latency.sum', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/succeeded', ''],
        ['documents.sum', 'filtered', 'hits.max', 'hits.sum', 'latency', 'latency.sum', 'succeeded', 'documents.sum', 'filtered', 'hits.max', 'hits.sum', 'latency', 'latency.sum', 'succeeded', ''], '') AS key_of,
    field -> transform(concat(place, '/', field), ['71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2index/documents.sum', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/filtered', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/hits.max', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/hits.sum', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/latency', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/latency.sum', '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search/succeeded', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80index/documents.sum', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/filtered', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/hits.max', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/hits.sum', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/latency', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/latency.sum', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search/succeeded', ''],
        ['sum', 'by', 'max', 'sum', 'histogram', 'sum', 'values', 'sum', 'by', 'max', 'sum', 'histogram', 'sum', 'values', ''], '') AS measure_of,
    JSONExtractUInt(tally, 'count') AS occurrences,
    JSONExtractKeysAndValuesRaw(tally, 'by') AS splits,
    arrayMap(split -> concat(key_of(split.1), '=', if(startsWith(split.2, '"'), JSONExtractString(split.2), split.2)), splits) AS terms,
    concat(name, if(has(['71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2search', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80search'], place), concat('[', arrayStringConcat(arraySort(terms), ','), ']'), ''), '.') AS prefix
SELECT session, time, is_snapshot, cell.1 AS key, cell.2 AS measure, cell.3 AS value, cell.4 AS times,
    toFloat64OrZero(trim(BOTH '"' FROM value)) AS number, toInt128OrNull(trim(BOTH '"' FROM value)) AS whole
FROM (
    SELECT session, seq, time, tally, JSONExtractString(tally, 'name') AS name, concat(manifest_digest, name) AS place,
        has(['71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2index', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80index'], place) AS is_snapshot, maxIf(seq, is_snapshot) OVER (PARTITION BY session) AS latest
    FROM reports FINAL ARRAY JOIN tallies AS tally
)
ARRAY JOIN arrayConcat(
    arrayFilter(one -> is_snapshot, [(name, 'values', if(occurrences > 0, 'true', 'false'), occurrences)]),
    arrayFilter(one -> occurrences > 0, arrayConcat(
        [('name', 'values', toJSONString(name), occurrences)],
        arrayMap(split -> (concat(name, '.', key_of(split.1)), 'values', split.2, occurrences), splits),
        arrayFlatten(arrayMap(
            member -> arrayMap(
                pair -> (concat(prefix, key_of(member.1)), measure_of(member.1), JSONExtractRaw(pair, 1), JSONExtractUInt(pair, 2)),
                JSONExtractArrayRaw(if(startsWith(member.2, '['), member.2, concat('[[', member.2, ',', toString(occurrences), ']]')))),
            JSONExtractKeysAndValuesRaw(tally, 'fields')))))) AS cell
WHERE NOT is_snapshot OR seq = latest;

-- The last report of each session.
CREATE OR REPLACE VIEW sessions AS
SELECT * FROM reports ORDER BY session, seq DESC LIMIT 1 BY session;

-- The last config of each session.
CREATE OR REPLACE VIEW configs AS
SELECT * FROM reports WHERE has_config ORDER BY session, seq DESC LIMIT 1 BY session;

-- Every value of every session, as JSON, with how often it was counted if it is an event's.
CREATE OR REPLACE VIEW session_values AS
SELECT session, cell.2 AS section, if(cell.2 = 'config', cell.3, cell.3) AS key,
    if(has(nulls, cell.1), 'null', cell.4) AS value,
    if(cell.5, toFloat64OrNull(trim(BOTH '"' FROM value)), NULL) AS number, toUInt64(0) AS events
FROM configs ARRAY JOIN [
    ('config/backend', 'config', 'backend', ifNull(toJSONString(`config/backend`), 'null'), 0),
    ('config/eager', 'config', 'eager', ifNull(toJSONString(`config/eager`), 'null'), 0),
    ('system/arch', 'system', 'arch', ifNull(toJSONString(`system/arch`), 'null'), 0),
    ('system/container', 'system', 'container', ifNull(toJSONString(`system/container`), 'null'), 0),
    ('system/cpus', 'system', 'cpus', ifNull(toJSONString(`system/cpus`), 'null'), 0),
    ('system/memory_gib', 'system', 'memory_gib', ifNull(toJSONString(`system/memory_gib`), 'null'), 0),
    ('system/os', 'system', 'os', ifNull(toJSONString(`system/os`), 'null'), 0)
] AS cell
WHERE has(present, cell.1)
UNION ALL
SELECT session, 'meta', cell.1, cell.2, NULL, 0
FROM configs ARRAY JOIN arrayConcat(
    [('capture_succeeded', toJSONString(capture_succeeded)),
     ('payload_truncated', toJSONString(payload_truncated)),
     ('sequence_truncated', toJSONString(sequence_truncated))],
    arrayMap(name -> ('excluded_keys', toJSONString(name)), excluded_keys)) AS cell
UNION ALL
SELECT session, 'session', cell.1, ifNull(cell.2, 'null'), NULL, 0
FROM sessions ARRAY JOIN [
    ('version', toJSONString(version)), ('role', toJSONString(role)), ('entry', toJSONString(entry)),
    ('stopped', if(kind IN ('stop', 'daily'), 'true', 'false'))] AS cell
WHERE kind != 'daily' OR cell.1 != 'entry'
UNION ALL
SELECT session, 'events', cell.1, cell.2, NULL, sum(times)
FROM reports FINAL
ARRAY JOIN event_names AS name, event_fields AS fields, event_counts AS times
ARRAY JOIN arrayPushFront(
    arrayMap((field, json) -> (concat(name, '.', field), json), mapKeys(fields), mapValues(fields)),
    ('name', toJSONString(name))) AS cell
GROUP BY session, cell
UNION ALL
SELECT session, 'session', cell.1, assumeNotNull(cell.2), NULL, sum(cell.3)
FROM reports FINAL ARRAY JOIN [('outcome', toJSONString(outcome), 1)] AS cell
WHERE cell.2 IS NOT NULL GROUP BY session, cell.1, cell.2
UNION ALL
SELECT session, 'session', cell.1, assumeNotNull(cell.2), NULL, sum(cell.3)
FROM reports FINAL ARRAY JOIN [('remembered', toJSONString(remembered), 0)] AS cell
WHERE cell.2 IS NOT NULL GROUP BY session, cell.1, cell.2
UNION ALL
SELECT session, 'session', cell.1, assumeNotNull(cell.2), NULL, sum(cell.3)
FROM reports FINAL ARRAY JOIN [('age', toJSONString(age), 0)] AS cell
WHERE cell.2 IS NOT NULL GROUP BY session, cell.1, cell.2
UNION ALL
SELECT session, 'session', cell.1, assumeNotNull(cell.2), NULL, sum(cell.3)
FROM reports FINAL ARRAY JOIN [('phase', if(kind = 'stop' AND has(['71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2'], manifest_digest), ifNull(toJSONString(phase), 'null'), NULL), 0)] AS cell
WHERE cell.2 IS NOT NULL GROUP BY session, cell.1, cell.2
UNION ALL
SELECT session, 'session', cell.1, assumeNotNull(cell.2), NULL, sum(cell.3)
FROM reports FINAL ARRAY JOIN arrayMap((key, run) -> (key, JSONExtractRaw(run, key), JSONExtractUInt(run, 'count')),
        arrayConcat(arrayMap(run -> 'outcome', runs), arrayMap(run -> 'entry', runs)), arrayConcat(runs, runs)) AS cell
WHERE cell.2 IS NOT NULL GROUP BY session, cell.1, cell.2
UNION ALL
SELECT session, 'session', 'panicked', if(most > 0, 'true', 'false'), NULL, most
FROM (SELECT session, max(assumeNotNull(panics)) AS most FROM reports WHERE panics IS NOT NULL GROUP BY session)
UNION ALL
SELECT session, 'overridden', name, if(has(overridden, name), 'true', 'false'), NULL, 0
FROM configs ARRAY JOIN ['backend', 'eager'] AS name
WHERE has_overridden AND manifest_digest = '71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2'
UNION ALL
SELECT session, 'overridden', name, if(has(overridden, name), 'true', 'false'), NULL, 0
FROM configs ARRAY JOIN ['backend', 'eager'] AS name
WHERE has_overridden AND manifest_digest = '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80'
UNION ALL
SELECT session, 'events', key, value, NULL, sum(times)
FROM tally_values WHERE measure = 'values' GROUP BY session, key, value
UNION ALL
SELECT session, 'events', key, largest, toFloat64OrNull(trim(BOTH '"' FROM largest)), 0
FROM (SELECT session, key, argMax(value, (number, whole)) AS largest FROM tally_values WHERE measure = 'max' GROUP BY session, key);

-- Loads the receiver's files. Loading one twice changes no answer.
INSERT INTO reports (
    kind,
    seq,
    app,
    version,
    manifest_digest,
    session,
    deployment,
    role,
    entry,
    time,
    uptime_s,
    has_config,
    excluded_keys,
    capture_succeeded,
    payload_truncated,
    sequence_truncated,
    overridden,
    has_overridden,
    event_names,
    event_fields,
    event_counts,
    events_dropped,
    tallies,
    outcome,
    phase,
    panics,
    remembered,
    first,
    age,
    runs,
    present,
    nulls,
    `config/backend`,
    `config/eager`,
    `system/arch`,
    `system/container`,
    `system/cpus`,
    `system/memory_gib`,
    `system/os`
)
WITH
    CAST(JSONExtractKeysAndValuesRaw(config), 'Map(String, String)') AS config_json,
    CAST(JSONExtractKeysAndValuesRaw(features), 'Map(String, String)') AS features_json,
    CAST(JSONExtractKeysAndValuesRaw(system), 'Map(String, String)') AS system_json,
    ['config/backend',
    'config/eager',
    'system/arch',
    'system/container',
    'system/cpus',
    'system/memory_gib',
    'system/os'] AS names,
    [config_json['backend'],
    config_json['eager'],
    system_json['arch'],
    system_json['container'],
    system_json['cpus'],
    system_json['memory_gib'],
    system_json['os']] AS cells
SELECT
    kind,
    seq,
    app,
    version,
    manifest_digest,
    session,
    deployment,
    role,
    entry,
    time,
    uptime_s,
    meta != '',
    JSONExtract(meta, 'excluded_keys', 'Array(String)'),
    JSONExtract(meta, 'capture_succeeded', 'Bool'),
    JSONExtract(meta, 'payload_truncated', 'Bool'),
    JSONExtract(meta, 'sequence_truncated', 'Bool'),
    JSONExtract(overridden, 'Array(String)'),
    overridden != '',
    arrayMap(e -> JSONExtractString(e, 'name'), events),
    arrayMap(e -> CAST(JSONExtractKeysAndValuesRaw(e, 'fields'), 'Map(String, String)'), events),
    arrayMap(e -> JSONExtractUInt(e, 'count'), events),
    events_dropped,
    tallies,
    outcome,
    phase,
    panics,
    remembered,
    first,
    age,
    runs,
    arrayFilter((name, json) -> json != '', names, cells),
    arrayFilter((name, json) -> json = 'null', names, cells),
    JSONExtract(cells[1], 'Nullable(String)'),
    JSONExtract(cells[2], 'Nullable(Bool)'),
    JSONExtract(cells[3], 'Nullable(String)'),
    JSONExtract(cells[4], 'Nullable(Bool)'),
    JSONExtract(cells[5], 'Nullable(String)'),
    JSONExtract(cells[6], 'Nullable(String)'),
    JSONExtract(cells[7], 'Nullable(String)')
FROM file('reports/*.jsonl*', JSONEachRow, '
    kind String,
    seq UInt32,
    app String,
    version String,
    manifest_digest String,
    session String,
    deployment String,
    role Nullable(String),
    entry Nullable(String),
    time UInt32,
    uptime_s UInt32,
    config String,
    meta String,
    features String,
    system String,
    overridden String,
    events Array(String),
    events_dropped UInt64,
    tallies Array(String),
    outcome Nullable(String),
    phase Nullable(String),
    panics Nullable(UInt64),
    remembered Nullable(Bool),
    first Array(String),
    age Nullable(String),
    runs Array(String)')
WHERE kind != 'survey' AND NOT throwIf(
    kind != 'survey' AND manifest_digest NOT IN ('71995776340c973d123189478beb726566693d42c3f3c2276e56c6275fb45cf2', '2b1fa7fc1ed5fa26f4b8c1ec3431bef44e383a5a194753a1a6b5ea0606da0c80'),
    'A report names an unknown manifest; add it with --manifest')
SETTINGS input_format_json_read_objects_as_strings = 1, input_format_json_read_arrays_as_strings = 1,
    distributed_foreground_insert = 1,
    -- A sender chooses its `time`, which may be in any of 137 years.
    max_partitions_per_insert_block = 137;

INSERT INTO survey
SELECT session, time, app, survey_digest, question, answer
FROM file('reports/*.jsonl*', JSONEachRow, '
    kind String, session String, time UInt32, app String, survey_digest String, question String, answer String')
WHERE kind = 'survey' AND NOT throwIf(
    kind = 'survey' AND NOT has(['a1b249d74002387f711d15f4670b256d50c68be5eafa94618c463c64d937fd90', 'a1b249d74002387f711d15f4670b256d50c68be5eafa94618c463c64d937fd90'], survey_digest),
    'An answer names an unknown survey; add its manifest with --manifest')
SETTINGS distributed_foreground_insert = 1;
