"""RDF terms and formats. A term is a `str` in N-Triples syntax, so writing a triple is only a join."""
