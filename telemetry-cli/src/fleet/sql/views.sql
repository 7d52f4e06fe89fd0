-- Each report once. FINAL would miss a repeat that reached another shard, after a shard was added.
-- A real stop beats a `lost` one with the same seq, and any later report shows a loss to be false.
CREATE OR REPLACE VIEW distinct_reports{on} AS
SELECT *, CAST(NOT has({of_version_3}, manifest_digest), 'Bool') AS is_old,
    arrayExists(tally -> has({snapshots}, concat(manifest_digest, JSONExtractString(tally, 'name'))), tallies) AS has_snapshot,
    max(seq) OVER whole AS last_seq,
    max(if(has_config, toInt64(seq), -1)) OVER whole AS config_seq,
    max(if(has_snapshot, toInt64(seq), -1)) OVER whole AS snapshot_seq,
    max(ifNull(panics, 0)) OVER whole AS all_panics,
    ifNull(panics, 0) > max(ifNull(panics, 0)) OVER earlier AS has_new_panic,
    ifNull(outcome, '') = 'lost' AND seq < last_seq AS is_false_loss
FROM (SELECT * FROM reports ORDER BY session, seq, ifNull(outcome, '') = 'lost' LIMIT 1 BY session, seq{fresh})
WINDOW whole AS (PARTITION BY session),
    earlier AS (PARTITION BY session ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

-- The last report of each session.
CREATE OR REPLACE VIEW sessions{on} AS SELECT * FROM distinct_reports WHERE seq = last_seq;

-- The last config of each session.
CREATE OR REPLACE VIEW configs{on} AS SELECT * FROM distinct_reports WHERE seq = config_seq;

-- Every value of every report, as JSON. `sent` is the number behind a `value` that a later release
-- puts into a bucket. A row without a value says only that the report has the key.
-- `week_rank` and `version_rank` are 0 if the row counts for its key, and -1 if it counts for nothing.
CREATE OR REPLACE VIEW report_values{on} AS
WITH
    (SELECT groupUniqArray(manifest_digest) FROM reports) AS digests,
    concat(its_section, '/', its_key) AS place,
    -- Those of the last manifest that has buckets for the key, and has reports.
    arrayLast(one -> one.1 = place AND has(digests, one.2),
        CAST([{buckets}], 'Array(Tuple(String, String, Array(Tuple(Float64, String))))')).3 AS buckets,
    -- Reports put a large integer in quotes, and typed columns do not.
    {unquoted} AS its_sent,
    if(empty(buckets) OR measure != 'values', its_sent, arrayStringConcat(arrayMap(
        token -> if(match(token, '^-?[0-9]'), arrayLast(bucket -> bucket.1 <= toFloat64OrZero(token), buckets).2, token),
        extractAll(its_sent, '"(?:[^"\\\\]|\\\\.)*"|[^][,]+|.')))) AS shown,
    multiIf(NOT has({lists}, place), [], {has_marks} AND shown IN ('[]', 'null'), [shown],
        startsWith(shown, '['), arrayPushBack({items}, ''), ['']) AS items
SELECT session, seq, time, part, is_current, fact.1 AS section, fact.2 AS key, measure, fact.3 AS value, fact.4 AS sent,
    times, week_rank, version_rank
FROM (
{own}
UNION ALL
{tallies}
UNION ALL
{marks}
)
ARRAY JOIN arrayConcat(
    [(its_section, its_key, shown, its_sent)],
    arrayMap(summary -> ('features', summary.3, shown, its_sent), arrayFilter(
        summary -> summary.1 = place AND summary.2 = manifest_digest,
        CAST([{summaries}], 'Array(Tuple(String, String, String))'))),
    arrayMap(item -> ('items', if(its_section = 'system', concat('system.', its_key), its_key), item, item), items)) AS fact;

-- The values of each session: its last config and snapshots, and all that it counted.
CREATE OR REPLACE VIEW session_values{on} AS
SELECT session, section, key, value, sent, toFloat64OrNull(sent) AS number, sum(times) AS events
FROM report_values WHERE is_current AND value != '' AND measure = 'values'
GROUP BY session, section, key, value, sent;
