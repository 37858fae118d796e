from job import running

from dumpmill.wikipedia.ontology.step import parse_ontology

if __name__ == "__main__":
    with running(snakemake) as step:
        parse_ontology(step, snakemake.params.location)
