-- Every statement with the number of its references, 0 included.
SELECT statements.statement, coalesce(cited.count, 0) AS "references"
FROM statements
LEFT JOIN (SELECT statement, count(*) AS count FROM "references" GROUP BY statement) AS cited USING (statement)
ORDER BY statements.statement, "references"
