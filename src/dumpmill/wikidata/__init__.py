"""The Wikidata JSON dump to subsets, RDF, tables and query results."""
