"""SQL files that run over the tables, and SPARQL files that run over the RDF."""
