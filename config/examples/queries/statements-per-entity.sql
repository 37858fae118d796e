-- The heaviest entities first.
SELECT entity, statements
FROM entities
ORDER BY statements DESC, entity
