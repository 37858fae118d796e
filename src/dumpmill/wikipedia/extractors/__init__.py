"""A dataset is a function from an article to triples. `dumpmill.wikipedia.catalogue` lists them."""
