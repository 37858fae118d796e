"""Wikipedia dumps to the datasets of DBpedia."""
