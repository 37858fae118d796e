-- Each entity with a nested list of the items that its best statements point to, and their English labels.
SELECT
    statements.entity,
    list_sort(list({'property': property, 'item': value_entity, 'label': coalesce(labels.value, '')})) AS links
FROM statements
LEFT JOIN (SELECT entity, value FROM terms WHERE kind = 'label' AND language = 'en') AS labels
    ON labels.entity = statements.value_entity
WHERE best AND value_entity IS NOT NULL
GROUP BY statements.entity
ORDER BY statements.entity
