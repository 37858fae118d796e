from dumpmill.wikidata.prepare import prepare
from job import paths, running

if __name__ == "__main__":
    with running(snakemake) as step:
        prepare(step, snakemake.params.order, paths(snakemake.input))
