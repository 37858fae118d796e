from job import paths, running

from dumpmill.wikidata.prepare import prepare

if __name__ == "__main__":
    with running(snakemake) as step:
        prepare(step, snakemake.params.order, paths(snakemake.input))
