-- Each entity with a nested list of the items that its best statements point to, and their labels:
-- in English, or else the one for all languages (mul).
SELECT
    statements.entity,
    list_sort(list({'property': property, 'item': value_entity, 'label': coalesce(en.value, mul.value, '')})) AS links
FROM statements
LEFT JOIN (SELECT entity, value FROM terms WHERE kind = 'label' AND language = 'en') AS en
    ON en.entity = statements.value_entity
LEFT JOIN (SELECT entity, value FROM terms WHERE kind = 'label' AND language = 'mul') AS mul
    ON mul.entity = statements.value_entity
WHERE best AND value_entity IS NOT NULL
GROUP BY statements.entity
ORDER BY statements.entity
