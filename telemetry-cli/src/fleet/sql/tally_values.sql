    -- Its tallies and snapshots. `raw` is a value, a histogram's bucket, a sum or a maximum.
    WITH
        JSONExtractString(tally, 'name') AS name,
        concat(manifest_digest, name) AS declared,
        field -> transform(concat(declared, '/', field), {places}, {keys}, '') AS key_of,
        field -> transform(concat(declared, '/', field), {places}, {measures}, '') AS measure_of,
        has({snapshots}, declared) AS is_snapshot,
        JSONExtractInt(tally, 'count') AS occurrences,
        JSONExtractKeysAndValuesRaw(tally, 'by') AS splits,
        arrayMap(split -> concat(key_of(split.1), '=', if(startsWith(split.2, '"'), JSONExtractString(split.2), split.2)), splits) AS terms,
        if(has({grouped}, declared), concat('[', arrayStringConcat(arraySort(terms), ','), ']'), '') AS its_group,
        arrayFlatten(arrayMap(
            member -> arrayMap(
                pair -> (key_of(member.1), measure_of(member.1), JSONExtractRaw(pair, 1), JSONExtractInt(pair, 2)),
                JSONExtractArrayRaw(if(startsWith(member.2, '['), member.2, concat('[[', member.2, ',', toString(occurrences), ']]')))),
            JSONExtractKeysAndValuesRaw(tally, 'fields'))) AS measured
    SELECT session, seq, time, manifest_digest, if(is_snapshot, 'snapshot', 'counts'), NOT is_snapshot OR seq = snapshot_seq,
        'events', cell.1, cell.2, cell.3, if(cell.2 = 'max', 0, cell.4), 0, 0
    FROM distinct_reports ARRAY JOIN tallies AS tally
    ARRAY JOIN arrayConcat(
        arrayFilter(one -> is_snapshot, [(name, 'values', if(occurrences > 0, 'true', 'false'), occurrences)]),
        arrayFilter(one -> occurrences > 0, arrayConcat(
            [('name', 'values', JSONExtractRaw(tally, 'name'), occurrences)],
            arrayMap(split -> (concat(name, '.', key_of(split.1)), 'values', split.2, occurrences), splits),
            arrayMap(one -> (concat(name, its_group, '.', one.1), one.2, one.3, one.4), measured),
            -- Marks know no groups, so a field is also counted over all of them.
            arrayMap(one -> (concat(name, '.', one.1), one.2, one.3, one.4),
                arrayFilter(one -> {has_marks} AND its_group != '' AND one.2 = 'values', measured))))) AS cell
