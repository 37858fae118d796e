"""Entities as the triples that Wikidata itself publishes."""
