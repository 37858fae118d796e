"""SPARQL over the RDF results and SQL over the Parquet ones, for `dumpmill query` and `wikidata.queries`."""
