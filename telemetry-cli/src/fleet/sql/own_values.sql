    -- A report's config, its setup, and how its runs went. Also its plain events.
    WITH
        plain -> ifNull(toJSONString(plain), 'null') AS json,
        (a, b, c, d, e) -> (toString(a), toString(b), toString(c), toString(d), toInt64(e)) AS cell,
        (a, b) -> {renamed} AS renamed,
        arrayFilter(one -> has(present, one.1), [
            {columns}
        ]) AS captured,
        arrayMap(one -> one.3, arrayFilter(one -> one.2 = 'config', captured)) AS config_keys,
        -- Before version 3, `overridden` lacked excluded keys, and had keys that only one side has.
        if(NOT is_old, CAST(overridden, 'Array(String)'), arrayFilter(
            name -> NOT arrayExists(above -> startsWith(name, concat(above, '.')), overridden),
            arrayConcat(arrayFilter(name -> has(overridden, name), config_keys), CAST(excluded_keys, 'Array(String)')))) AS changed,
        arraySum(run -> JSONExtractInt(run, 'count'), runs) AS all_runs,
        if(is_old, least(toInt64(ifNull(panics, 0)), all_runs),
            arraySum(run -> JSONExtractInt(run, 'count') * JSONExtractBool(run, 'panicked'), runs)) AS panicked_runs
    SELECT session, seq, time, manifest_digest, own.1 AS part,
        multiIf(part = 'config', seq = config_seq, startsWith(part, 'setup'), false,
            (own.2, own.3, own.4) != ('session', 'panicked', 'false') OR all_panics = 0 OR kind = 'daily') AS is_current,
        own.2 AS its_section, own.3 AS its_key, 'values' AS measure, own.4 AS raw, own.5 AS times,
        toInt64(part = 'setup_outcomes' OR raw = '{excluded}') AS week_rank, week_rank AS version_rank
    FROM distinct_reports ARRAY JOIN arrayConcat(
        arrayFilter(one -> has_config, arrayConcat(
            arrayMap(one -> cell('config', one.2, renamed(one.2, one.3), if(has(nulls, one.1), 'null', {respelled}), 0), captured),
            arrayMap(name -> cell('config', 'config', renamed('config', name), '{excluded}', 0), excluded_keys),
            arrayMap(name -> cell('config', 'meta', 'excluded_keys', JSONExtractRaw(json(renamed('config', name))), 0), excluded_keys),
            [cell('config', 'meta', 'excluded_keys', '', 0),
             cell('config', 'meta', 'capture_succeeded', json(capture_succeeded), 0),
             cell('config', 'meta', 'payload_truncated', json(payload_truncated), 0),
             cell('config', 'meta', 'sequence_truncated', json(sequence_truncated), 0)])),
        arrayFilter(one -> has_overridden, arrayMap(
            name -> cell('config', 'overridden', renamed('config', name), if(has(changed, name), 'true', ''), 0),
            arrayConcat(config_keys, CAST(excluded_keys, 'Array(String)')))),
        arrayFilter(one -> seq = last_seq AND (one.3 != 'entry' OR kind != 'daily'), [
            cell('session', 'session', 'version', json(version), 0),
            cell('session', 'session', 'app', json(app), 0),
            cell('session', 'session', 'role', json(role), 0),
            cell('session', 'session', 'entry', json(entry), 0),
            cell('session', 'events', 'name', '', 0),
            cell('session', 'session', 'stopped', if(kind IN ('stop', 'daily'), 'true', 'false'), 0)]),
        arrayFilter(one -> one.4 != '', arrayConcat([
            cell('counts', 'session', 'remembered', ifNull(toJSONString(remembered), ''), 0),
            cell('counts', 'session', 'age', ifNull(toJSONString(age), ''), 0),
            cell('counts', 'session', 'outcome', if(is_false_loss, '', ifNull(toJSONString(outcome), '')), 1),
            cell('counts', 'session', 'phase', if(kind = 'stop' AND NOT is_false_loss AND has({with_phases}, manifest_digest), json(phase), ''), 1),
            cell('counts', 'session', 'panicked', if(panics IS NULL OR kind = 'daily', '', if(has_new_panic, 'true', 'false')), 0),
            cell('counts', 'session', 'panicked', if(panicked_runs > 0, 'true', ''), panicked_runs),
            cell('counts', 'session', 'panicked', if(panics IS NOT NULL AND panicked_runs < all_runs, 'false', ''), all_runs - panicked_runs)],
            arrayFlatten(arrayMap(run -> arrayMap(
                name -> cell('counts', 'session', name, JSONExtractRaw(run, name), JSONExtractInt(run, 'count')),
                ['entry', 'outcome', 'phase']), runs)))),
        arrayFlatten(arrayMap((name, fields, occurrences) -> arrayPushFront(
            arrayMap((field, held) -> cell('counts', 'events', renamed('events', concat(name, '.', field)), held, occurrences),
                mapKeys(fields), mapValues(fields)),
            cell('counts', 'events', 'name', JSONExtractRaw(json(name)), occurrences)), event_names, event_fields, event_counts)),
        -- Before version 3, only one of an install's roles and entries had the week's mark.
        arrayFilter(one -> (one.3 != 'age' OR age IS NOT NULL)
            AND if(is_old, has(`first`, 'week') AND one.3 IN ('version', 'app', 'age'), setup IS NOT NULL OR notEmpty(setup_outcomes)), [
            cell('setup', 'session', 'version', json(version), 0),
            cell('setup', 'session', 'app', json(app), 0),
            cell('setup', 'session', 'age', json(age), 0),
            cell('setup', 'session', 'role', json(role), 0),
            cell('setup', 'session', 'entry', json(entry), 0),
            cell('setup', 'session', 'outcome', '', 0)]),
        arrayMap(name -> cell('setup_outcomes', 'session', 'outcome', json(name), 0),
            arrayFilter(name -> name != 'lost' OR NOT is_false_loss, setup_outcomes))
    ) AS own
