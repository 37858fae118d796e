"""DBpedia's ontology, the mappings from templates to it, and what they make of a page."""
