-- Totals.
SELECT sessions, deployments, all_runs AS runs, runs_outside, reports, dropped AS events_dropped,
    if({knows_installs} OR NOT marks_values, installs, NULL) AS install_weeks, if(marks_values, setups, NULL) AS setup_weeks{by}
FROM (
    SELECT label, count() AS sessions, uniqExact(deployment) AS deployments, sum(runs) AS all_runs, sum(runs * outside) AS runs_outside
    FROM members GROUP BY label
) AS of_sessions FULL JOIN (
    SELECT label, countIf(is_chosen) AS reports, sumIf(events_dropped, is_chosen) AS dropped, countIf(is_install) AS installs,
        countIf(is_setup) AS setups, max(has_marks AND NOT is_old) AS marks_values
    FROM chosen GROUP BY label
) AS of_reports USING label
ORDER BY label;

-- Sessions and deployments by day.
SELECT toDate32(time) AS day, uniqExact(session) AS sessions, uniqExact(its_deployment) AS deployments{by}
FROM chosen WHERE is_chosen GROUP BY label, day ORDER BY label, day;

-- The installs of each day, week and month, and how many were new. Versions are marked by week alone.
WITH {is_whole_fleet} OR label NOT IN (SELECT label FROM chosen WHERE has_marks AND NOT is_old) AS is_whole
SELECT concat(mark, 's') AS `of`,
    multiIf(mark = 'day', formatDateTime(time, '%F'), mark = 'week', formatDateTime(time, '%G-W%V'), formatDateTime(time, '%Y-%m')) AS period,
    count() AS installs, countIf(ifNull(age, '') = 'new') AS new{by}
FROM chosen ARRAY JOIN ['day', 'week', 'month'] AS mark
WHERE has_marks AND if(is_whole, has(`first`, mark), {knows_installs} AND mark = 'week' AND is_install)
GROUP BY label, `of`, period ORDER BY label, `of`, period;

-- Each value and each item of a list as JSON: how many have it, and their share of those who have
-- the key. `count` is an event's occurrences.
SELECT section, key, value, unit, units, `all` AS `of`, units / greatest(`all`, 1) AS share, sessions,
    runs, runs_outside, if(section = 'events' AND times > 0, times, NULL) AS count{by}
FROM (
    -- An install's marks of a key count it also if its value is excluded.
    WITH unit = 'installs' AND label IN (SELECT label FROM chosen WHERE has_marks AND NOT is_old) AS is_marked
    SELECT *, sumIf(units, measure = 'key' AND key = base) OVER of_key
        + multiIf(is_marked, sumIf(old_units, value = '{excluded}') OVER of_key, value = '{excluded}', units, 0) AS `all`
    FROM counts WINDOW of_key AS (PARTITION BY label, section, base)
)
WHERE measure IN ('values', 'max') AND (units > 0 OR runs > 0)
ORDER BY label, section, key, units DESC, value;

-- Quantiles, by nearest rank: of numbers over their unit, and of histograms over their occurrences.
WITH arrayCumSum(arrayMap(one -> one.2, numbers)) AS ranks
SELECT section, key, percent, numbers[arrayFirstIndex(rank -> rank * 100 >= ranks[-1] * percent, ranks)].1 AS value{by}
FROM (
    SELECT label, section, key, arraySort(groupArray((number, toUInt128(weight)))) AS numbers
    FROM (
        -- A large integer loses five digits, as its nearest float may be above it.
        WITH toInt128OrZero(value) AS digits, exp2((toFloat64OrZero(value) + 0.5) / 4) AS middle,
            toInt16(floor(log10(middle))) - 2 AS power
        SELECT label, section, key, multiIf(
                measure = 'histogram', if(value = 'null', 0, toFloat64OrZero(concat(toString(round(middle / exp10(power))), 'e', toString(power)))),
                abs(digits) > 9007199254740992, toFloat64(toString(digits - (digits % 100000 + 100000) % 100000)),
                toFloat64OrZero(value)) AS number,
            if(measure = 'histogram', times, units) AS weight
        FROM counts WHERE measure IN ('number', 'max', 'histogram') AND weight > 0
        UNION ALL
        SELECT label, 'session', 'uptime_s', toFloat64(uptime_s), toInt64(count()) FROM members WHERE has_uptime GROUP BY label, uptime_s
    )
    GROUP BY label, section, key
)
ARRAY JOIN if(section = 'events', {tally_percents:?}, {percents:?}) AS percent
ORDER BY label, section, key, percent;

-- The sums of tallies, with the occurrences that they are of. A snapshot has one for each week.
SELECT key, nullIf(value, 'all') AS week, if(rest = 0, toString(whole), toString(toFloat64(whole) + rest)) AS sum, times AS count{by}
FROM counts WHERE measure = 'sum' AND times > 0 ORDER BY label, key, week;
