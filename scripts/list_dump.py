from dumpmill.wikipedia.sources.steps import list_dump
from job import running

if __name__ == "__main__":
    with running(snakemake) as step:
        list_dump(step, snakemake.params.settings, snakemake.params.order)
