-- How often each property is used, and where.
WITH uses AS (
    SELECT property, 'statement' AS place FROM statements
    UNION ALL SELECT property, 'qualifier' FROM qualifiers
    UNION ALL SELECT property, 'reference' FROM reference_snaks
)
SELECT
    property,
    count(*) FILTER (place = 'statement') AS statements,
    count(*) FILTER (place = 'qualifier') AS qualifiers,
    count(*) FILTER (place = 'reference') AS "references"
FROM uses
GROUP BY property
ORDER BY count(*) DESC, property
