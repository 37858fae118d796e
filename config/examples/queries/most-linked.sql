-- Reads the nested result of the query that is named links.
SELECT link.item, link.label, count(*) AS links
FROM (SELECT unnest(links) AS link FROM links)
GROUP BY link.item, link.label
ORDER BY count(*) DESC, link.item
LIMIT 100
