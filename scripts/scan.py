from job import paths, running

from dumpmill.wikidata.prepare import prepare_within
from dumpmill.wikidata.scan import scan

if __name__ == "__main__":
    with running(snakemake) as step:
        order, plan, inputs = snakemake.params.order, snakemake.params.prepare, paths(snakemake.input)
        scan(step, order, prepare_within(step, plan, order, inputs) if plan else inputs)
