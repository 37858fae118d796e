from dumpmill.wikidata.scan import scan
from job import paths, running

if __name__ == "__main__":
    with running(snakemake) as step:
        scan(step, snakemake.params.order, paths(snakemake.input))
