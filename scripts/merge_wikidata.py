from job import paths, running

from dumpmill.wikidata.merge import merge

if __name__ == "__main__":
    with running(snakemake) as step:
        merge(step, snakemake.params.order, paths(snakemake.input))
