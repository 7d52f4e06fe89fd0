
-- The survey: each value's estimated share with its 95% interval.
-- Some answers are false on purpose, so 0 does not mean nobody. An install answers again after 92 days or more.
WITH {z} AS z, toFloat64(answers) AS n, least(greatest(counts[value] / n, q), p) AS seen,
    z * sqrt(n * seen * (1 - seen) + z * z / 4) AS spread,
    observed -> round(least(greatest((observed - q) / (p - q), 0), 1), 6) AS true_share
SELECT key, value, true_share(seen) AS share,
    true_share((n * seen + z * z / 2 - spread) / (n + z * z)) AS low,
    true_share((n * seen + z * z / 2 + spread) / (n + z * z)) AS high, answers
FROM (
    -- The chances are p for the true answer, and q for each other.
    SELECT asked.3 AS key, any(asked.4) AS choices, any(asked.5) AS p, any(asked.6) AS q,
        count() AS answers, sumMap(map(toString(answer), toUInt64(1))) AS counts
    FROM (SELECT * FROM survey LIMIT 1 BY session{fresh}) ARRAY JOIN [
        {questions}
    ] AS asked
    WHERE asked.1 = survey_digest AND asked.2 = question
    GROUP BY key
)
ARRAY JOIN choices AS value
ORDER BY key, value;
